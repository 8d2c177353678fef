#pragma once

#include <deque>
#include <memory>
#include <random>

#include "emulator/definedness/tracker.hpp"
#include "emulator/matrices/operands.hpp"
#include "emulator/memory/accessor.hpp"
#include "emulator/memory/open_ranges.hpp"
#include "emulator/memory/races.hpp"
#include "emulator/memory/region_cache.hpp"
#include "emulator/schedule/async_copies.hpp"
#include "emulator/schedule/divergence.hpp"
#include "emulator/schedule/grid.hpp"
#include "emulator/schedule/warp.hpp"

namespace cukiln::detail::emulator {

class Cluster;

/// The `immediate` of a barrier instruction. Its inputs are the barrier, the thread count or 0 for
/// all, and for a reduction the predicate.
enum class BarrierUse : std::uint64_t { wait, arrive, count, all, any };

/// What a block of checked code is watched by.
struct BlockChecks {
  BlockChecks(LaunchTickets& tickets, std::size_t shared_bytes, int warps)
      : shared_shadow(shared_bytes),
        shared_definedness(shared_bytes, false),
        races(tickets, warps),
        copies(races, warps) {}

  Shadow shared_shadow;
  Definedness shared_definedness;
  RaceDetector races;
  AsyncCopies copies;
  TaintTracker taints;
  DivergenceCheck divergence;
};

/// The warps and shared memory of a block in flight. It is used again for the next one.
class Block {
 public:
  enum class Progress {
    finished,
    running,
    waiting,  ///< It may need another block to go on.
    blocked,  ///< No thread can run.
  };

  Block(Cluster& cluster, std::uint32_t rank, Grid& grid, RegionCache& regions);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void start(std::uint64_t index);
  /// Gives each warp a turn.
  Progress run_round();

  Grid& grid() const { return grid_; }
  Cluster& cluster() const { return cluster_; }
  /// In its cluster.
  std::uint32_t rank() const { return rank_; }
  bool has_exited() const { return live_warps_ == 0; }
  std::uint64_t index() const { return index_; }
  const Extent& position() const { return position_; }
  const std::deque<Warp>& warps() const { return warps_; }
  std::deque<Warp>& warps() { return warps_; }
  RegionCache& regions() const { return regions_; }
  OpenRanges& open_ranges() { return open_ranges_; }
  /// Those of the product that a warp is in. No other warp runs meanwhile.
  MatrixOperands& matrix_operands();
  /// Null unless the code is checked.
  BlockChecks* checks() const { return checks_.get(); }
  /// These two are null unless the schedule has a seed.
  std::mt19937_64* random() const { return shuffling_ ? &shuffling_->random : nullptr; }
  const std::array<std::uint8_t, warp_size>* lane_order() const {
    return shuffling_ ? &shuffling_->lanes : nullptr;
  }
  std::uint32_t shared_address(std::uint32_t bay) const;
  Referent shared_target(std::uint32_t bay);
  /// In the block's shared memory; nothing for other bytes.
  std::optional<std::uint64_t> shared_offset_of(const std::byte* data) const {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(data) - reinterpret_cast<std::uintptr_t>(shared_.data());
    return offset < shared_bytes_ ? std::optional(offset) : std::nullopt;
  }

  void arrive(Warp& warp, int barrier);
  void note_exit(const Warp& warp);

 private:
  struct Barrier {
    std::uint32_t arrivals = 0;
    std::uint32_t needed = 0;  // Warps; 0 for all that are live.
    std::uint32_t warps = 0;
    std::uint32_t waiting_warps = 0;
  };

  struct Shuffling {
    std::mt19937_64 random;
    std::vector<Warp*> warps;
    std::array<std::uint8_t, warp_size> lanes;
  };

  bool run_turn(Warp& warp);
  void look_for_race(const Warp& stopped);
  void release_if_complete(int barrier);
  void reduce(int barrier, std::uint32_t warps);

  OpenRanges open_ranges_;
  Cluster& cluster_;
  std::uint32_t rank_;
  Grid& grid_;
  RegionCache& regions_;
  std::uint64_t index_ = 0;
  Extent position_{};
  std::deque<Warp> warps_;
  std::uint32_t live_warps_ = 0;
  bool saw_exit_ = false;
  std::array<Barrier, Warp::barrier_count> barriers_{};
  std::size_t shared_bytes_;
  Pages shared_;
  std::unique_ptr<BlockChecks> checks_;
  std::unique_ptr<Shuffling> shuffling_;
  std::unique_ptr<MatrixOperands> matrix_operands_;
};

}  // namespace cukiln::detail::emulator
