#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "emulator/code.hpp"
#include "emulator/memory/shadow.hpp"

/// Finds accesses that nothing orders, in constant space for each thread and each word.
///
/// Within a block, order comes from its `time`, which each barrier and warp-wide operation
/// advances. Through memory it comes from `tickets`, one counter for the device: a fence takes a
/// ticket, an atomic or volatile write leaves it at its address, and a thread that reads it there
/// knows of every access made before it was taken. Both can overstate what a thread knows, but
/// never understate it, so a race can be missed and none is invented.
namespace cukiln::detail::emulator {

/// The tickets of one launch.
class Tickets {
 public:
  /// What earlier launches did is known to all.
  explicit Tickets(std::atomic<std::uint64_t>& counter);

  /// Stamps hold the low half of a ticket. The high half changes only between launches.
  std::uint64_t era() const { return era_; }
  std::uint32_t first() const { return first_; }
  std::uint32_t now() const { return cut(counter_.load(std::memory_order_relaxed)); }
  std::uint32_t take() { return cut(++counter_); }
  /// Addresses may share an entry.
  std::atomic<std::uint32_t>& left_at(const std::byte* data) {
    return left_[reinterpret_cast<std::uintptr_t>(data) / 4 % left_.size()];
  }

 private:
  std::uint32_t cut(std::uint64_t ticket) const {
    return ticket >> 32 == era_ ? static_cast<std::uint32_t>(ticket) : UINT32_MAX;
  }

  std::atomic<std::uint64_t>& counter_;
  std::uint64_t era_;
  std::uint32_t first_;
  std::array<std::atomic<std::uint32_t>, 16'381> left_{};
};

/// One for each block in flight.
class RaceDetector {
 public:
  struct Cell {
    Shadow& shadow;
    std::uint64_t offset;
    const std::byte* data;
    bool is_global;
  };
  struct Conflict {
    Stamp stamp;
    bool is_write;
  };

  RaceDetector(Tickets& tickets, int warps) : tickets_(tickets), threads_(warps * warp_size) {}
  void start_block(std::uint64_t index);

  /// Called for an instruction, and then `before` for each of its lanes.
  void begin(const Warp& warp, Access access);
  /// Whether `before` can be left out: two lanes that know as much have just read the same bytes,
  /// and whatever races with this one races with one of those.
  bool repeats_read(int lane, const std::byte* data) {
    if (access_.kind != Access::Kind::read || access_.strong) return false;
    const auto* known = &threads_[stamp_.thread + lane];
    const bool is_alike = data == last_read_ && *known == *last_reader_;
    repeats_ = is_alike ? repeats_ + 1 : 0;
    last_read_ = data;
    last_reader_ = known;
    return repeats_ >= 2;
  }
  /// Records an access. Returns an earlier one that it may race with, or null.
  const Conflict* before(int lane, const Cell& cell);
  /// In place of `before`, for a warp whose lanes take one aligned row of global memory in order.
  /// One stamp records them all. It fails if another warp has been there in this launch.
  bool take_row(Shadow& shadow, std::uint64_t offset);
  /// After the access. Writing what another thread has written is harmless.
  bool confirms(const Conflict& conflict, const Cell& cell) const;

  void fence(int warp, Lanes lanes);
  void synchronize_warp(int warp, Lanes lanes);
  /// `warps` has a bit for each warp that took part.
  void synchronize_block(std::uint32_t warps);

 private:
  struct Knowledge {
    std::uint32_t ticket;      // Of every access with an earlier ticket.
    std::uint32_t block_time;  // Of the block's accesses before this time.
    std::uint32_t warp_time;   // Of the warp's.
    std::uint32_t released;    // The ticket that the thread leaves when it signals.

    bool operator==(const Knowledge&) const = default;
  };

  struct Visit;

  void exchange_tickets(Knowledge& known, const std::byte* data);
  void advance_time();

  Tickets& tickets_;
  std::vector<Knowledge> threads_;
  std::uint32_t time_ = 0;
  std::uint32_t fenced_warps_ = 0;  // Since they were last at a barrier.
  std::array<Lanes, warp_size> fenced_lanes_{};

  // The access at hand.
  Access access_;
  Stamp stamp_{};  // With the first thread of the warp.
  const std::byte* last_read_ = nullptr;
  const Knowledge* last_reader_ = nullptr;
  int repeats_ = 0;
  Conflict conflict_{};
  std::array<std::byte, 32> overwritten_{};
};

}  // namespace cukiln::detail::emulator
