#pragma once

#include <array>
#include <vector>

#include "emulator/code.hpp"
#include "emulator/memory/shadow.hpp"
#include "emulator/memory/tickets.hpp"

namespace cukiln::detail::emulator {

/// Which earlier accesses each thread of one block is ordered after, by the PTX memory model.
///
/// A block has a `time`, which barriers and releases advance, and each warp has a vector clock of
/// those times. Between blocks, order comes from tickets. Both can overstate what a thread knows,
/// but never understate it, so a race can be missed and none is invented.
class Ordering {
 public:
  struct Knowledge {
    std::uint32_t ticket;      ///< Of the accesses that other blocks released before it.
    std::uint32_t block_time;  ///< Of the block's before this time, as far as its warp's clock is.
    std::uint32_t warp_time;   ///< Of its warp's.

    bool operator==(const Knowledge&) const = default;
  };

  Ordering(LaunchTickets& tickets, int warps)
      : tickets_(tickets),
        threads_(warps * warp_size),
        signals_of_(threads_.size()),
        warps_(warps) {}
  void start_block(std::uint32_t block);
  /// For a cluster of several blocks, whose accesses come after this ticket.
  void join_cluster(std::uint32_t ticket) { cluster_ticket_ = ticket; }

  bool is_in_cluster() const { return cluster_ticket_ != UINT32_MAX; }
  std::uint32_t block() const { return block_; }
  std::uint32_t time() const { return time_; }
  std::uint32_t proxy_fence_time() const { return proxy_fence_time_; }
  const Knowledge& of(std::uint32_t thread) const { return threads_[thread]; }
  bool is_of_this_block(const Stamp& stamp) const {
    return stamp.block == block_ && stamp.ticket >= tickets_.first();
  }
  /// Whether `thread` is ordered after an access by `its_thread`.
  [[gnu::always_inline]] bool knows(std::uint32_t thread, const Stamp& other,
                                    std::uint32_t its_thread, bool is_global) const {
    if (other.ticket < tickets_.first()) {
      if (tickets_.follows(other.ticket)) return true;
    } else if (other.block != block_) {
      if (!is_global && other.ticket < cluster_ticket_) return true;  // The memory is used again.
      if (!is_global && other.is_in_flight != 0) return false;
    } else if (other.is_in_flight != 0) {
      return false;
    } else if (other.time < common_time_ || its_thread == thread || other.time == UINT32_MAX ||
               knows_in_block(thread, other.time, its_thread / warp_size)) {
      return true;
    }
    return (other.ticket < threads_[thread].ticket && tickets_.was_released(other)) ||
           other.ticket == UINT32_MAX;
  }
  /// Whether the thread's warp has read what could be a signal since an access.
  bool has_polled_since(std::uint32_t thread, const Stamp& other) const {
    return warps_[thread / warp_size].polled_time > other.time;
  }

  /// An atomic, volatile or otherwise strong access.
  void signal(std::uint32_t thread, Access access, const std::byte* data);
  void fence(int warp, Lanes lanes, Access order);
  void fence_proxy();
  void synchronize_warp(int warp, Lanes lanes);
  /// A shuffle or a vote orders nothing among its lanes. Cooperative groups does rely on one to
  /// pass on what a lane has acquired.
  void pass_on(int warp, Lanes lanes);
  /// `warps` has a bit for each that is live.
  void synchronize_block(std::uint32_t warps);
  // A barrier with a count of threads.
  void arrive(int barrier, int warp);
  void pass(int barrier, std::uint32_t arrived, std::uint32_t waiting);

 private:
  using Clock = std::array<std::uint32_t, warp_size>;

  /// What a thread's next strong write hands over, and what its next fence takes in.
  struct Signals {
    std::uint32_t released_ticket;
    std::uint32_t released_time;
    std::uint32_t seen_time;
    std::uint32_t seen_ticket;  // From the same block.
    std::uint32_t seen_device_ticket;
    std::uint8_t fences;  // Since its last barrier: 1 for the block, 2 for the device.
  };
  struct WarpClocks {
    Clock known;
    Clock released;
    Clock seen;
    std::uint32_t polled_time;
  };
  /// What has been released at an address. Addresses may share one.
  struct Released {
    Clock clock;
    std::uint32_t time;
    std::uint32_t ticket;
  };

  [[gnu::always_inline]] bool knows_in_block(std::uint32_t thread, std::uint32_t time,
                                             std::uint32_t its_warp) const {
    const auto& known = threads_[thread];
    const auto warp = thread / warp_size;
    return (its_warp == warp && time < known.warp_time) ||
           (time < known.block_time && time < warps_[warp].known[its_warp]);
  }
  void advance_time();
  void release(int warp, Lanes lanes, bool is_for_block);
  void acquire(int warp, Lanes lanes, bool is_for_block);
  /// Threads that meet share what they have seen. If one has fenced, any may now give the signal.
  void share_signals(std::uint32_t givers, std::uint32_t takers, Lanes lanes);

  LaunchTickets& tickets_;
  std::uint32_t block_ = 0;
  std::uint32_t time_ = 0;
  std::uint32_t common_time_ = 0;  // Of the last barrier of the whole block.
  std::uint32_t proxy_fence_time_ = 0;
  std::uint32_t cluster_ticket_ = UINT32_MAX;
  bool has_signals_ = false;  // Until then, the rest is all zeros.
  bool has_clocks_ = false;
  std::vector<Knowledge> threads_;
  std::vector<Signals> signals_of_;
  std::vector<WarpClocks> warps_;
  std::vector<Released> released_;  // Empty until there is a release.
  std::array<Clock, 16> barriers_{};
};

}  // namespace cukiln::detail::emulator
