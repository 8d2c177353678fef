#include "emulator/memory/ordering.hpp"

#include <algorithm>
#include <utility>

namespace cukiln::detail::emulator {
namespace {

constexpr std::size_t signal_addresses = 127;

void raise_to(std::uint32_t& value, std::uint32_t least) {
  value = std::max(value, least);
}

template <class Clock>
void join_clocks(Clock& into, const Clock& other) {
  for (std::size_t i = 0; i < into.size(); ++i) raise_to(into[i], other[i]);
}

}  // namespace

void Ordering::start_block(std::uint32_t block) {
  block_ = block;
  time_ = common_time_ = proxy_fence_time_ = 0;
  std::fill(threads_.begin(), threads_.end(), Knowledge{});
  if (has_signals_ || has_clocks_) {
    std::fill(signals_of_.begin(), signals_of_.end(), Signals{});
    std::fill(warps_.begin(), warps_.end(), WarpClocks{});
    barriers_ = {};
  }
  has_signals_ = has_clocks_ = false;
  released_.clear();
}

void Ordering::advance_time() {
  if (time_ != UINT32_MAX) ++time_;
}

void Ordering::release(int warp, Lanes lanes, bool is_for_block) {
  advance_time();
  auto& clocks = warps_[warp];
  clocks.released = clocks.known;
  clocks.released[warp] = time_;
  const auto ticket = is_for_block ? 0 : tickets_.take();
  for_each(lanes, [&](int lane) {
    auto& signals = signals_of_[warp * warp_size + lane];
    signals.released_time = time_;
    raise_to(signals.released_ticket, ticket);
  });
}

void Ordering::acquire(int warp, Lanes lanes, bool is_for_block) {
  join_clocks(warps_[warp].known, warps_[warp].seen);
  for_each(lanes, [&](int lane) {
    const auto& signals = signals_of_[warp * warp_size + lane];
    auto& known = threads_[warp * warp_size + lane];
    raise_to(known.block_time, signals.seen_time);
    raise_to(known.ticket, signals.seen_ticket);
    if (!is_for_block) raise_to(known.ticket, signals.seen_device_ticket);
  });
}

void Ordering::signal(std::uint32_t thread, Access access, const std::byte* data) {
  has_signals_ = true;
  const int warp = static_cast<int>(thread / warp_size);
  const Lanes lane = only(static_cast<int>(thread % warp_size));
  auto& signals = signals_of_[thread];
  auto& clocks = warps_[warp];
  const auto slot = reinterpret_cast<std::uintptr_t>(data) / 4 % signal_addresses;
  if (access.kind != Access::Kind::write) {
    if (!access.is_volatile) clocks.polled_time = std::max(time_, time_ + 1);
    if (!access.is_for_block) raise_to(signals.seen_device_ticket, tickets_.left_at(data));
    if (!released_.empty() && released_[slot].time != 0) {
      join_clocks(clocks.seen, released_[slot].clock);
      raise_to(signals.seen_time, released_[slot].time);
      raise_to(signals.seen_ticket, released_[slot].ticket);
    }
    if (access.acquires) acquire(warp, lane, access.is_for_block);
  }
  if (access.kind == Access::Kind::read) return;
  if (access.releases) release(warp, lane, access.is_for_block);
  if (signals.released_time == 0) return;
  released_.resize(signal_addresses);
  join_clocks(released_[slot].clock, clocks.released);
  raise_to(released_[slot].time, signals.released_time);
  raise_to(released_[slot].ticket, threads_[thread].ticket);
  if (!access.is_for_block) tickets_.leave(data, block_, signals.released_ticket);
}

void Ordering::fence(int warp, Lanes lanes, Access order) {
  has_signals_ = true;
  if (order.acquires) acquire(warp, lanes, order.is_for_block);
  if (!order.releases) return;
  release(warp, lanes, order.is_for_block);
  for_each(lanes, [&](int lane) {
    signals_of_[warp * warp_size + lane].fences |= order.is_for_block ? 1 : 2;
  });
}

void Ordering::fence_proxy() {
  advance_time();
  proxy_fence_time_ = time_;
}

void Ordering::share_signals(std::uint32_t givers, std::uint32_t takers, Lanes lanes) {
  Signals all{};
  std::uint32_t ticket = 0;
  WarpClocks clocks{};
  for_each(givers, [&](int warp) {
    join_clocks(clocks.seen, warps_[warp].seen);
    raise_to(clocks.polled_time, warps_[warp].polled_time);
    for_each(lanes, [&](int lane) {
      auto& one = signals_of_[warp * warp_size + lane];
      raise_to(ticket, threads_[warp * warp_size + lane].ticket);
      raise_to(all.seen_time, one.seen_time);
      raise_to(all.seen_ticket, one.seen_ticket);
      raise_to(all.seen_device_ticket, one.seen_device_ticket);
      raise_to(all.released_ticket, one.released_ticket);
      all.fences |= std::exchange(one.fences, 0);
    });
  });
  for_each(takers, [&](int warp) {
    join_clocks(warps_[warp].seen, clocks.seen);
    raise_to(warps_[warp].polled_time, clocks.polled_time);
    for_each(lanes, [&](int lane) {
      auto& one = signals_of_[warp * warp_size + lane];
      raise_to(threads_[warp * warp_size + lane].ticket, ticket);
      raise_to(one.seen_time, all.seen_time);
      raise_to(one.seen_ticket, all.seen_ticket);
      raise_to(one.seen_device_ticket, all.seen_device_ticket);
      raise_to(one.released_ticket, all.released_ticket);
      if (all.released_ticket != 0) raise_to(one.released_time, 1);
    });
    if (all.fences != 0) release(warp, lanes, all.fences < 2);
  });
}

void Ordering::synchronize_warp(int warp, Lanes lanes) {
  advance_time();
  auto* threads = &threads_[warp * warp_size];
  std::uint32_t block_time = 0;
  for_each(lanes, [&](int lane) { raise_to(block_time, threads[lane].block_time); });
  for_each(lanes, [&](int lane) { threads[lane] = {threads[lane].ticket, block_time, time_}; });
  if (has_signals_) share_signals(only(warp), only(warp), lanes);
}

void Ordering::pass_on(int warp, Lanes lanes) {
  if (!has_signals_) return;
  auto* threads = &threads_[warp * warp_size];
  Knowledge most{};
  for_each(lanes, [&](int lane) {
    raise_to(most.ticket, threads[lane].ticket);
    raise_to(most.block_time, threads[lane].block_time);
  });
  for_each(lanes, [&](int lane) {
    threads[lane] = {most.ticket, most.block_time, threads[lane].warp_time};
  });
}

void Ordering::synchronize_block(std::uint32_t warps) {
  advance_time();
  common_time_ = time_;
  if (has_signals_) share_signals(warps, warps, all_lanes);
}

void Ordering::arrive(int barrier, int warp) {
  has_clocks_ = true;
  advance_time();
  join_clocks(barriers_[barrier], warps_[warp].known);
  barriers_[barrier][warp] = time_;
}

void Ordering::pass(int barrier, std::uint32_t arrived, std::uint32_t waiting) {
  const auto clock = std::exchange(barriers_[barrier], {});
  for_each(waiting, [&](int warp) {
    join_clocks(warps_[warp].known, clock);
    for (int lane = 0; lane < warp_size; ++lane)
      threads_[warp * warp_size + lane].block_time = time_;
  });
  if (has_signals_) share_signals(arrived, waiting, all_lanes);
}

}  // namespace cukiln::detail::emulator
