#include "emulator/memory/races.hpp"

#include <algorithm>
#include <cstring>

#include "emulator/schedule/warp.hpp"

namespace cukiln::detail::emulator {
namespace {

constexpr Site last_stamped_site = (1 << 19) - 1;

}  // namespace

Tickets::Tickets(std::atomic<std::uint64_t>& counter) : counter_(counter) {
  if ((counter & 0x8000'0000) != 0) counter = round_up(counter, std::uint64_t{1} << 32);
  era_ = counter >> 32;
  first_ = take();
}

void RaceDetector::start_block(std::uint64_t index) {
  std::fill(threads_.begin(), threads_.end(), Knowledge{tickets_.first(), 0, 0, 0});
  stamp_.block = static_cast<std::uint32_t>(index);
  time_ = fenced_warps_ = 0;
  fenced_lanes_ = {};
}

void RaceDetector::begin(const Warp& warp, Access access) {
  access_ = access;
  last_read_ = nullptr;
  stamp_.thread = warp.index() * warp_size;
  stamp_.ticket = tickets_.now();
  stamp_.time = time_;
  stamp_.strong = access.strong ? 1 : 0;
  stamp_.swapped = access.kind == Access::Kind::compare_and_swap ? 1 : 0;
  stamp_.site = warp.site() <= last_stamped_site ? warp.site() : 0;
}

/// One thread's access.
struct RaceDetector::Visit {
  Knowledge known;
  const Stamp& stamp;
  std::uint32_t thread;
  Access access;
  const Cell& cell;

  [[gnu::always_inline]] bool knows(const Stamp& other, std::uint32_t its_thread) const {
    if (other.ticket < known.ticket) return true;
    if (other.block != stamp.block && !cell.is_global) return true;  // The memory is used again.
    if (other.ticket == UINT32_MAX) return true;
    return other.block == stamp.block &&
           (other.time < known.block_time || its_thread == thread || other.time == UINT32_MAX ||
            (its_thread / warp_size == thread / warp_size && other.time < known.warp_time));
  }

  [[gnu::always_inline]] bool races_with(const Stamp& other, std::uint32_t its_thread,
                                         bool is_write) const {
    if (knows(other, its_thread) || (other.strong != 0 && access.strong)) return false;
    // A compare-and-swap loop starts with a plain read, and copes if that is stale.
    return is_write ? other.swapped == 0 || access.kind != Access::Kind::read : stamp.swapped == 0;
  }

  [[gnu::always_inline]] bool find_conflict(Shadow::Role role, Conflict& conflict) const {
    const auto check = [&](const Stamp& other, std::uint32_t lane) {
      if (!races_with(other, other.thread + lane, role == Shadow::write)) [[likely]]
        return false;
      conflict = {other, role == Shadow::write};
      conflict.stamp.thread += lane;
      return true;
    };
    const auto check_layer = [&](int layer) __attribute__((always_inline)) {
      const auto* stamps = cell.shadow.find(layer, role);
      const int shift = layer >= Shadow::of_rows ? layer - Shadow::of_rows : layer;
      const int lane_bits = layer - shift;
      for (auto i = cell.offset >> shift; i <= (cell.offset + access.bytes - 1) >> shift; ++i) {
        const auto& other = stamps[i >> lane_bits];
        if (check(other, i & ((1 << lane_bits) - 1))) return true;
        if (role == Shadow::read && other.has_earlier != 0 &&
            check(cell.shadow.find(layer, Shadow::earlier_read)[i], 0)) {
          return true;
        }
      }
      return false;
    };
    auto layers = cell.shadow.layers(role);
    if (layers == 1 << Shadow::of_words) return check_layer(Shadow::of_words);  // Most often.
    for (; layers != 0; layers &= layers - 1) {
      if (check_layer(std::countr_zero(layers))) return true;
    }
    return false;
  }

  [[gnu::always_inline]] void record(int layer) const {
    const bool is_read = access.kind == Access::Kind::read;
    auto* stamps = cell.shadow.get(layer, is_read ? Shadow::read : Shadow::write);
    for (auto i = cell.offset >> layer; i < (cell.offset + access.bytes) >> layer; ++i) {
      auto& latest = stamps[i];
      bool has_earlier = is_read && latest.has_earlier != 0;
      // Of the readers that are not known to have finished, the most distant one is kept too.
      if (is_read && !knows(latest, latest.thread)) {
        auto& earlier = cell.shadow.get(layer, Shadow::earlier_read)[i];
        if (distance_to(earlier) <= distance_to(latest) || knows(earlier, earlier.thread))
          earlier = latest;
        has_earlier = true;
      }
      latest = {stamp.ticket,  stamp.block,           stamp.time, thread, stamp.strong,
                stamp.swapped, has_earlier ? 1U : 0U, stamp.site};
    }
  }

  /// How unlikely the two threads are to synchronize.
  int distance_to(const Stamp& other) const {
    return other.block != stamp.block ? 2 : other.thread / warp_size != thread / warp_size ? 1 : 0;
  }
};

// Any strong read acquires, fenced or not, as much published CUDA code relies on that.
void RaceDetector::exchange_tickets(Knowledge& known, const std::byte* data) {
  auto& left = tickets_.left_at(data);
  auto found = left.load();
  if (access_.kind != Access::Kind::write) known.ticket = std::max(known.ticket, found);
  if (access_.kind == Access::Kind::read) return;
  if (access_.releases) known.released = tickets_.take();
  const auto offered = std::max(known.released, known.ticket);
  while (found < offered && !left.compare_exchange_weak(found, offered)) {
  }
}

const RaceDetector::Conflict* RaceDetector::before(int lane, const Cell& cell) {
  const std::uint32_t thread = stamp_.thread + lane;
  if (access_.strong) exchange_tickets(threads_[thread], cell.data);
  const Visit visit{threads_[thread], stamp_, thread, access_, cell};
  const bool has_conflict =
      (access_.kind != Access::Kind::read && visit.find_conflict(Shadow::read, conflict_)) ||
      visit.find_conflict(Shadow::write, conflict_);
  access_.bytes < 4 ? visit.record(Shadow::of_bytes) : visit.record(Shadow::of_words);
  if (!has_conflict) return nullptr;
  std::memcpy(overwritten_.data(), cell.data, access_.bytes);
  return &conflict_;
}

bool RaceDetector::take_row(Shadow& shadow, std::uint64_t offset) {
  const int own_layer = Shadow::of_rows + std::countr_zero(access_.bytes);
  const auto end = offset + (1U << own_layer);
  const auto own_role = access_.kind == Access::Kind::read ? Shadow::read : Shadow::write;
  for (const auto role : {Shadow::write, Shadow::read}) {
    auto layers = shadow.layers(role);
    if (role == own_role && role == Shadow::read) layers &= 1U << own_layer;
    for (; layers != 0; layers &= layers - 1) {
      const int layer = std::countr_zero(layers);
      const auto is_harmless = [&](const Stamp& other) {
        return other.ticket < tickets_.first() ||
               (layer == own_layer && other.block == stamp_.block && other.thread == stamp_.thread);
      };
      const auto* stamps = shadow.find(layer, role);
      if (!std::all_of(stamps + (offset >> layer), stamps + ((end - 1) >> layer) + 1, is_harmless))
        return false;
    }
  }
  shadow.get(own_layer, own_role)[offset >> own_layer] = stamp_;
  return true;
}

bool RaceDetector::confirms(const Conflict& conflict, const Cell& cell) const {
  return !conflict.is_write || access_.kind != Access::Kind::write ||
         std::memcmp(overwritten_.data(), cell.data, access_.bytes) != 0;
}

void RaceDetector::advance_time() {
  if (time_ != UINT32_MAX) ++time_;
}

void RaceDetector::fence(int warp, Lanes lanes) {
  const auto ticket = tickets_.take();
  for_each(lanes, [&](int lane) { threads_[warp * warp_size + lane].released = ticket; });
  fenced_warps_ |= only(warp);
  fenced_lanes_[warp] |= lanes;
}

// Threads that meet share what they know. If one has fenced, any of them may now give the signal.
void RaceDetector::synchronize_warp(int warp, Lanes lanes) {
  advance_time();
  auto* threads = &threads_[warp * warp_size];
  Knowledge shared{0, 0, time_, (fenced_lanes_[warp] & lanes) != 0 ? tickets_.take() : 0};
  fenced_lanes_[warp] &= ~lanes;
  for_each(lanes, [&](int lane) {
    shared.ticket = std::max(shared.ticket, threads[lane].ticket);
    shared.block_time = std::max(shared.block_time, threads[lane].block_time);
    shared.released = std::max(shared.released, threads[lane].released);
  });
  for_each(lanes, [&](int lane) { threads[lane] = shared; });
}

void RaceDetector::synchronize_block(std::uint32_t warps) {
  advance_time();
  Knowledge shared{0, time_, time_, (fenced_warps_ & warps) != 0 ? tickets_.take() : 0};
  fenced_warps_ &= ~warps;
  for_each(warps, [&](int warp) {
    for (const auto& known : std::span(threads_).subspan(warp * warp_size, warp_size)) {
      shared.ticket = std::max(shared.ticket, known.ticket);
      shared.released = std::max(shared.released, known.released);
    }
  });
  for_each(warps, [&](int warp) { std::fill_n(&threads_[warp * warp_size], warp_size, shared); });
}

}  // namespace cukiln::detail::emulator
