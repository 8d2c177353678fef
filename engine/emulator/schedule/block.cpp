#include "emulator/schedule/block.hpp"

#include <algorithm>
#include <numeric>

#include "emulator/schedule/cluster.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {

// Shared memory holds the static variables, the driver's part and the dynamic part, in that order.
Block::Block(Cluster& cluster, std::uint32_t rank, Grid& grid, RegionCache& regions)
    : cluster_(cluster),
      rank_(rank),
      grid_(grid),
      regions_(regions),
      shared_bytes_(grid.kernel.shared.storage_bytes() +
                    grid.machine.specification.reserved_shared_bytes() + grid.shape.shared_bytes),
      shared_(shared_bytes_) {
  while (warps_.size() * warp_size < volume(grid.shape.block))
    warps_.emplace_back(*this, warps_.size());
  if (grid.checks)
    checks_ = std::make_unique<BlockChecks>(grid.checks->tickets, shared_bytes_, warps_.size());
  if (grid.seed != 0) shuffling_ = std::make_unique<Shuffling>();
}

MatrixOperands& Block::matrix_operands() {
  if (!matrix_operands_) matrix_operands_ = std::make_unique<MatrixOperands>();
  return *matrix_operands_;
}

std::uint32_t Block::shared_address(std::uint32_t bay) const {
  return grid_.kernel.shared.address_of(bay, rank_);
}

Referent Block::shared_target(std::uint32_t bay) {
  const auto& kernel = grid_.kernel;
  const auto reserved =
      static_cast<std::uint32_t>(grid_.machine.specification.reserved_shared_bytes());
  Span span{};
  if (bay == dynamic_shared_bay) {
    span = {kernel.shared.storage_bytes() + reserved, grid_.shape.shared_bytes};
  } else if (bay == reserved_shared_bay) {
    span = {kernel.shared.storage_bytes(), reserved};
  } else {
    span = kernel.shared.storage_of(bay);
    if (span.size == 0) return {};
  }
  return {.data = shared_.data() + span.offset,
          .base = shared_address(bay),
          .size = span.size,
          .shadow = checks_ ? &checks_->shared_shadow : nullptr,
          .shadow_offset = span.offset,
          .definedness = checks_ ? &checks_->shared_definedness : nullptr,
          .block = this,
          .bay = bay};
}

void Block::start(std::uint64_t index) {
  index_ = index;
  position_ = position_in(grid_.shape.grid, index);
  barriers_ = {};
  std::memset(shared_.data(), uninitialized_byte, shared_bytes_);
  // Cooperative groups expects its barriers in the driver's part to start at 0.
  const auto reserved = shared_target(reserved_shared_bay);
  std::memset(reserved.data, 0, reserved.size);
  if (checks_) {
    checks_->races.start_block(index);
    checks_->copies.start_block();
    checks_->shared_definedness.start_over(shared_bytes_);
    checks_->shared_definedness.define(reserved.shadow_offset, reserved.size);
  }
  if (shuffling_) {
    shuffling_->random.seed(grid_.seed * volume(grid_.shape.grid) + index);
    std::iota(shuffling_->lanes.begin(), shuffling_->lanes.end(), 0);
    shuffling_->warps.clear();
    for (auto& warp : warps_) shuffling_->warps.push_back(&warp);
  }
  live_warps_ = warps_.size();
  for (auto& warp : warps_) {
    const auto threads = volume(grid_.shape.block) - warp.index() * warp_size;
    warp.start(*grid_.kernel.entry, threads >= warp_size ? all_lanes : only(threads) - 1);
  }
}

// What a warp has read too early may be what another was about to write, which says more.
void Block::look_for_race(const Warp& stopped) try {
  checks_->taints.clear_transit();
  for (auto& warp : warps_) {
    if (&warp != &stopped) warp.run_turn();
  }
} catch (const Error& error) {
  if (error.code() == code::data_race) throw;
}

bool Block::run_turn(Warp& warp) try { return warp.run_turn(); } catch (const Error& error) {
  if (error.code() == code::uninitialized_read) look_for_race(warp);
  throw;
}

Block::Progress Block::run_round() {
  bool rested = false;
  saw_exit_ = false;
  if (shuffling_) {
    auto& [random, warps, lanes] = *shuffling_;
    std::shuffle(warps.begin(), warps.end(), random);
    for (auto* warp : warps) {
      std::shuffle(lanes.begin(), lanes.end(), random);
      rested = run_turn(*warp) || rested;
    }
  } else {
    for (auto& warp : warps_) rested = run_turn(warp) || rested;
  }
  if (live_warps_ == 0) return Progress::finished;
  if (std::all_of(warps_.begin(), warps_.end(),
                  [](const Warp& warp) { return warp.ready().empty(); }))
    return Progress::blocked;
  return rested && !saw_exit_ ? Progress::waiting : Progress::running;
}

void Block::arrive(Warp& warp, int barrier) {
  const auto strand = warp.at_barrier(barrier).front();
  auto& state = barriers_[barrier];
  ++state.arrivals;
  state.needed = static_cast<std::uint32_t>(strand.input(1)[first_of(strand.lanes)]) / warp_size;
  state.warps |= only(warp.index());
  if (checks_) {
    const auto* earlier =
        state.waiting_warps != 0 ? &warps_[first_of(state.waiting_warps)] : nullptr;
    checks_->divergence.check_barrier(warp, barrier, earlier);
    if (state.needed != 0)
      checks_->races.ordering().arrive(barrier, static_cast<int>(warp.index()));
  }
  if (static_cast<BarrierUse>(strand.instruction().immediate) == BarrierUse::arrive) {
    warp.leave_barrier(barrier);
  } else {
    state.waiting_warps |= only(warp.index());
  }
  release_if_complete(barrier);
}

void Block::note_exit(const Warp& warp) {
  saw_exit_ = true;
  if (warp.live() == 0) --live_warps_;
  cluster_.note_exit(warp);
  if (warp.live() != 0) return;
  for (int barrier = 0; barrier < Warp::barrier_count; ++barrier) release_if_complete(barrier);
}

void Block::release_if_complete(int barrier) {
  const auto state = barriers_[barrier];
  if (state.arrivals == 0 || state.arrivals < (state.needed != 0 ? state.needed : live_warps_))
    return;
  barriers_[barrier] = {};
  reduce(barrier, state.waiting_warps);
  if (checks_) {
    auto& races = checks_->races;
    state.needed == 0 ? races.synchronize_block(state.warps)
                      : races.ordering().pass(barrier, state.warps, state.waiting_warps);
  }
  for_each(state.waiting_warps, [&](int warp) { warps_[warp].leave_barrier(barrier); });
}

void Block::reduce(int barrier, std::uint32_t warps) {
  const auto each_voter = [&](const auto& visit) {
    for_each(warps, [&](int warp) {
      for (const auto& strand : warps_[warp].at_barrier(barrier)) {
        if (strand.instruction().outputs > 0)
          for_each(strand.lanes, [&](int lane) { visit(strand, lane); });
      }
    });
  };
  std::uint64_t voters = 0;
  std::uint64_t votes = 0;
  each_voter([&](const Strand& strand, int lane) {
    ++voters;
    votes += strand.input(2)[lane] & 1;
  });
  if (voters == 0) return;
  each_voter([&](const Strand& strand, int lane) {
    const auto use = static_cast<BarrierUse>(strand.instruction().immediate);
    const bool holds = use == BarrierUse::all ? votes == voters : votes > 0;
    strand.output(0)[lane] = use == BarrierUse::count ? votes : std::uint64_t{holds};
  });
}

}  // namespace cukiln::detail::emulator
