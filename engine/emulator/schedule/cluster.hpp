#pragma once

#include <deque>
#include <optional>

#include "emulator/schedule/block.hpp"

namespace cukiln::detail::emulator {

/// Blocks that run together on one thread of the host, and reach each other's shared memory. It is
/// used again for the next ones.
class Cluster {
 public:
  Cluster(Grid& grid, RegionCache& regions);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  /// `number` counts the clusters in the order that they start in.
  void start(std::uint64_t number, std::uint64_t index);
  /// Gives each block a round. Throws if none of them can ever go on.
  Block::Progress run_round();

  std::uint64_t number() const { return number_; }
  std::uint32_t size() const { return size_; }
  Block& block(std::uint32_t rank) { return blocks_[rank]; }
  const Block& first_live() const;
  /// Settles what the scope of a cluster is.
  Access with_scope(Access access) const {
    if (access.is_for_cluster && size_ > 1) access.is_for_block = false;
    return access;
  }

  /// Something has happened that a waiting thread may wait for.
  void note_event() { ++events_; }
  /// A wait has failed at an mbarrier that has all its arrivals, but not the bytes that it expects.
  void note_missing_bytes(const Warp& warp, int lane, std::int32_t bytes);
  /// Throws if the owner of the shared memory has exited.
  void note_visit(const Warp& warp, int lane, Access access, const Block& owner);
  void note_exit(const Warp& warp);

  // The cluster's barrier.
  void arrive(Warp& warp, Lanes lanes, bool releases);
  /// Returns those of the lanes that must still wait.
  Lanes pass(Warp& warp, Lanes lanes);

 private:
  /// The last plain access to a block's shared memory from another one.
  struct Visit {
    std::uint32_t ticket;
    std::uint32_t phase;  // The first of the barrier that the visitor reaches afterwards.
    std::uint64_t block;
    std::uint32_t thread;
    CallStack stack;
  };
  struct OfBlock {
    std::uint32_t passed_phases = 0;
    std::optional<Visit> visit;
  };
  struct MissingBytes {
    const Warp* warp;
    int lane;
    std::int32_t bytes;
    CallStack stack;
  };

  void release_if_complete();
  void signal(Warp& warp, Lanes lanes, Access access, std::uint32_t phase);
  void check_visit(const Warp& last_warp);
  void look_for_missing_bytes(bool saw_event);

  Grid& grid_;
  std::uint32_t size_;
  std::uint64_t number_ = 0;
  std::deque<Block> blocks_;
  std::vector<OfBlock> of_blocks_;
  std::uint64_t events_ = 0;
  std::uint32_t phase_ = 0;
  std::array<std::uint32_t, 2> signals_{};  // Only their addresses count.
  bool has_arrivals_ = false;
  std::optional<MissingBytes> missing_bytes_;
  int stalled_rounds_ = 0;
};

}  // namespace cukiln::detail::emulator
