#include "emulator/schedule/block.hpp"

#include <algorithm>

#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {

// Shared memory holds the static variables, the driver's part and the dynamic part, in that order.
Block::Block(Grid& grid, RegionCache& regions)
    : grid_(grid),
      regions_(regions),
      shared_bytes_(grid.kernel.shared_storage_bytes +
                    grid.machine.specification.reserved_shared_bytes() + grid.shape.shared_bytes),
      shared_(shared_bytes_),
      shadow_(shared_bytes_) {
  while (warps_.size() * warp_size < volume(grid.shape.block))
    warps_.emplace_back(*this, warps_.size());
  if (grid.tickets) races_.emplace(*grid.tickets, warps_.size());
}

Referent Block::shared_target(std::uint32_t bay) {
  const auto& kernel = grid_.kernel;
  const auto reserved =
      static_cast<std::uint32_t>(grid_.machine.specification.reserved_shared_bytes());
  Span span{};
  if (bay == dynamic_shared_bay) {
    span = {kernel.shared_storage_bytes + reserved, grid_.shape.shared_bytes};
  } else if (bay == reserved_shared_bay) {
    span = {kernel.shared_storage_bytes, reserved};
  } else if (bay < kernel.shared.size() && kernel.shared[bay].size > 0) {
    span = kernel.shared[bay];
  } else {
    return {};
  }
  return {.data = shared_.data() + span.offset,
          .size = span.size,
          .shadow = &shadow_,
          .shadow_offset = span.offset};
}

void Block::start(std::uint64_t index) {
  index_ = index;
  position_ = position_in(grid_.shape.grid, index);
  barriers_ = {};
  std::memset(shared_.data(), uninitialized_byte, shared_bytes_);
  if (races_) races_->start_block(index);
  live_warps_ = warps_.size();
  for (auto& warp : warps_) {
    const auto threads = volume(grid_.shape.block) - warp.index() * warp_size;
    warp.start(*grid_.kernel.entry, threads >= warp_size ? all_lanes : only(threads) - 1);
  }
}

Block::Progress Block::run_round() {
  bool rested = false;
  saw_exit_ = false;
  for (auto& warp : warps_) rested = warp.run_turn() || rested;
  if (live_warps_ == 0) return Progress::finished;
  if (std::all_of(warps_.begin(), warps_.end(),
                  [](const Warp& warp) { return warp.ready().empty(); }))
    fail_deadlock(*this);
  return rested && !saw_exit_ ? Progress::waiting : Progress::running;
}

void Block::arrive(Warp& warp, int barrier) {
  const auto strand = warp.at_barrier(barrier).front();
  auto& state = barriers_[barrier];
  ++state.arrivals;
  state.needed = static_cast<std::uint32_t>(strand.input(1)[first_of(strand.lanes)]) / warp_size;
  state.warps |= only(warp.index());
  if (static_cast<BarrierUse>(strand.instruction().immediate) == BarrierUse::arrive) {
    warp.leave_barrier(barrier);
  } else {
    state.waiting_warps |= only(warp.index());
  }
  release_if_complete(barrier);
}

void Block::note_exit(const Warp& warp) {
  saw_exit_ = true;
  if (warp.live() != 0) return;
  --live_warps_;
  for (int barrier = 0; barrier < Warp::barrier_count; ++barrier) release_if_complete(barrier);
}

void Block::release_if_complete(int barrier) {
  const auto state = barriers_[barrier];
  if (state.arrivals == 0 || state.arrivals < (state.needed != 0 ? state.needed : live_warps_))
    return;
  barriers_[barrier] = {};
  reduce(barrier, state.waiting_warps);
  if (races_) races_->synchronize_block(state.warps);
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
