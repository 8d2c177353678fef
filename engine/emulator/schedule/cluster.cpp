#include "emulator/schedule/cluster.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

using Progress = Block::Progress;

/// A thread may give up a wait after some tries, and then do what the others wait for.
constexpr int most_stalled_rounds = 200;

constexpr auto fix_for_exit =
    "have all blocks pass a barrier of the cluster, such as cluster.sync(), before they exit";

}  // namespace

Cluster::Cluster(Grid& grid, RegionCache& regions)
    : grid_(grid), size_(volume(grid.cluster_extent())), of_blocks_(size_) {
  for (std::uint32_t rank = 0; rank < size_; ++rank)
    blocks_.emplace_back(*this, rank, grid, regions);
}

void Cluster::start(std::uint64_t number, std::uint64_t index) {
  number_ = number;
  phase_ = 0;
  has_arrivals_ = false;
  stalled_rounds_ = 0;
  if (size_ == 1) return blocks_[0].start(index);

  const auto& grid = grid_.shape.grid;
  const auto extent = grid_.cluster_extent();
  const auto place =
      position_in({grid[0] / extent[0], grid[1] / extent[1], grid[2] / extent[2]}, index);
  const auto ticket = grid_.checks ? grid_.checks->tickets.take() : 0;
  for (auto& block : blocks_) {
    const auto within = position_in(extent, block.rank());
    std::uint64_t own = 0;
    for (std::size_t axis = 3; axis-- > 0;)
      own = own * grid[axis] + std::uint64_t{place[axis]} * extent[axis] + within[axis];
    block.start(own);
    of_blocks_[block.rank()] = {};
    if (auto* checks = block.checks()) checks->races.ordering().join_cluster(ticket);
  }
}

const Block& Cluster::first_live() const {
  return *std::find_if(blocks_.begin(), blocks_.end() - 1,
                       [](const Block& block) { return !block.has_exited(); });
}

Progress Cluster::run_round() {
  const auto events_before = events_;
  missing_bytes_.reset();
  const auto first =
      blocks_[0].random() != nullptr && size_ > 1 ? (*blocks_[0].random())() % size_ : 0;
  std::array<bool, 4> seen{};
  for (std::uint32_t i = 0; i < size_; ++i) {
    auto& block = blocks_[(first + i) % size_];
    if (!block.has_exited()) seen.at(static_cast<std::size_t>(block.run_round())) = true;
  }
  const auto saw = [&seen](Progress progress) { return seen[static_cast<std::size_t>(progress)]; };
  const bool saw_event = events_ != events_before;
  look_for_missing_bytes(saw_event);
  if (!saw(Progress::running) && !saw(Progress::waiting)) {
    if (!saw(Progress::blocked)) return Progress::finished;
    if (!saw_event) {
      if (grid_.checks) DivergenceCheck::check_appointments(first_live());
      fail_deadlock(first_live());
    }
  }
  return saw(Progress::running) || saw_event ? Progress::running : Progress::waiting;
}

void Cluster::note_missing_bytes(const Warp& warp, int lane, std::int32_t bytes) {
  if (!missing_bytes_) missing_bytes_ = {&warp, lane, bytes, call_stack(warp.strand())};
}

// Copies end at once, so only a thread could still set the count right.
void Cluster::look_for_missing_bytes(bool saw_event) {
  const auto is_stalled = [](const Block& block) {
    return std::all_of(block.warps().begin(), block.warps().end(),
                       [](const Warp& warp) { return warp.is_stalled(); });
  };
  if (!missing_bytes_ || saw_event || !std::all_of(blocks_.begin(), blocks_.end(), is_stalled)) {
    stalled_rounds_ = 0;
    return;
  }
  if (++stalled_rounds_ < most_stalled_rounds) return;
  const auto& [warp, lane, bytes, stack] = *missing_bytes_;
  fail(grid_.program.blame(
      stack,
      {.code = code::deadlock,
       .message = fmt::format("this waits at an mbarrier that has got {} {} than it expects",
                              counted(std::abs(bytes), "byte"), bytes > 0 ? "less" : "more"),
       .notes = {name_culprit(*warp, lane),
                 "a copy of a tensor counts its whole box, also what lies outside the tensor"},
       .fix = "make expect_tx name the bytes of all the copies that signal this phase"}));
}

void Cluster::note_visit(const Warp& warp, int lane, Access access, const Block& owner) {
  if (owner.has_exited()) {
    fail_in(warp, lane,
            {.code = code::use_after_free,
             .message = fmt::format("this uses the shared memory of the cluster's block {}, which "
                                    "has exited",
                                    owner.rank()),
             .fix = fix_for_exit});
  }
  // What ends at an mbarrier is known to the owner if that waits there, however relaxed it does so.
  if (!grid_.checks || access.is_async || access.is_of_mbarrier) return;
  const bool has_arrived = (warp.counts().at_cluster_barrier & only(lane)) != 0;
  of_blocks_[owner.rank()].visit = {grid_.checks->tickets.now(), phase_ + (has_arrived ? 1 : 0),
                                    warp.block().index(), warp.index() * warp_size + lane,
                                    call_stack(warp.strand())};
}

void Cluster::check_visit(const Warp& last_warp) {
  const auto& block = last_warp.block();
  const auto& [passed_phases, visit] = of_blocks_[block.rank()];
  if (!visit || passed_phases > visit->phase) return;
  const auto& ordering = block.checks()->races.ordering();
  for (std::uint32_t thread = 0; thread < volume(grid_.shape.block); ++thread) {
    if (ordering.of(thread).ticket > visit->ticket) return;
  }
  fail(grid_.program.blame(
      visit->stack,
      {.code = code::use_after_free,
       .message = fmt::format("this uses the shared memory of the cluster's block {}, which may "
                              "exit before",
                              block.rank()),
       .notes = {fmt::format("in kernel '{}', {}", grid_.name,
                             name_thread(grid_, visit->block, visit->thread))},
       .fix = fix_for_exit}));
}

void Cluster::note_exit(const Warp& warp) {
  note_event();
  if (warp.block().has_exited()) check_visit(warp);
  release_if_complete();
}

// The barrier orders accesses as an atomic would, at one address for each of two phases.
void Cluster::signal(Warp& warp, Lanes lanes, Access access, std::uint32_t phase) {
  auto* checks = warp.block().checks();
  if (checks == nullptr) return;
  for_each(lanes, [&](int lane) {
    checks->races.ordering().signal(warp.index() * warp_size + lane, access,
                                    reinterpret_cast<const std::byte*>(&signals_[phase % 2]));
  });
}

void Cluster::arrive(Warp& warp, Lanes lanes, bool releases) {
  note_event();
  has_arrivals_ = true;
  warp.counts().at_cluster_barrier |= lanes;
  signal(warp, lanes, {.kind = Access::Kind::write, .strong = true, .releases = releases}, phase_);
  release_if_complete();
}

void Cluster::release_if_complete() {
  if (!has_arrivals_) return;
  for (const auto& block : blocks_) {
    for (const auto& warp : block.warps()) {
      if ((warp.live() & ~warp.counts().at_cluster_barrier) != 0) return;
    }
  }
  for (auto& block : blocks_) {
    for (auto& warp : block.warps()) warp.counts().at_cluster_barrier = 0;
  }
  has_arrivals_ = false;
  ++phase_;
}

Lanes Cluster::pass(Warp& warp, Lanes lanes) {
  const Lanes waiting = lanes & warp.counts().at_cluster_barrier;
  if (waiting == lanes) return waiting;
  note_event();
  of_blocks_[warp.block().rank()].passed_phases = phase_;
  signal(warp, lanes & ~waiting, {.strong = true, .acquires = true}, phase_ - 1);
  return waiting;
}

}  // namespace cukiln::detail::emulator
