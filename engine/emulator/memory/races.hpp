#pragma once

#include <array>

#include "emulator/memory/ordering.hpp"

namespace cukiln::detail::emulator {

/// Finds accesses that nothing orders, in constant space for each thread and each word. There is
/// one for each block in flight.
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

  RaceDetector(LaunchTickets& tickets, int warps) : tickets_(tickets), ordering_(tickets, warps) {}
  void start_block(std::uint64_t index);
  Ordering& ordering() { return ordering_; }

  /// Called for an instruction, and then `before` for each of its lanes.
  void begin(const Warp& warp, Access access);
  /// Whether `before` can be left out: two lanes that know as much have just read the same bytes,
  /// and whatever races with this one races with one of those.
  bool repeats_read(int lane, const std::byte* data) {
    if (access_.kind != Access::Kind::read || access_.strong) return false;
    const auto* known = &ordering_.of(stamp_.thread + lane);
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

  /// Whether a plain read of shared memory can race only with later writes: all earlier ones are
  /// before a barrier of the whole block.
  bool is_shared_quiet() const { return is_shared_quiet_; }
  /// For such a read, in place of `begin` and `before`. It is recorded only if a write comes before
  /// the next barrier. `offsets` count from `start` in the shadow.
  [[gnu::noinline]] void put_off_read(const Warp& warp, Access access, Lanes lanes, Shadow& shadow,
                                      std::uint64_t start, const Row& offsets);
  void synchronize_block(std::uint32_t warps);

  /// For a read through the async proxy: a write of this block that no proxy fence has followed.
  const Stamp* find_unfenced_write(const Cell& cell) const;

  /// Bytes that a thread has reached asynchronously.
  struct Reach {
    Shadow* shadow;
    std::uint64_t offset;
    std::uint32_t bytes;
    std::uint32_t block;
    std::uint32_t thread;
  };
  /// What an access counts as once it has ended.
  enum class Landing { of_its_start, of_now, known_to_all };
  void land(const Reach& reach, Landing landing);

 private:
  struct Visit;
  struct PutOffRead {
    Shadow* shadow;
    Stamp stamp;
    Access access;
    Lanes lanes;
    std::array<std::uint32_t, warp_size> offsets;
  };

  void note_shared_write();
  void record_put_off_reads();

  LaunchTickets& tickets_;
  Ordering ordering_;

  std::vector<PutOffRead> put_off_reads_;
  bool is_shared_quiet_ = false;
  bool writes_shared_async_ = false;

  // The access at hand.
  Access access_;
  Stamp stamp_{};  // With the first thread of the warp.
  const std::byte* last_read_ = nullptr;
  const Ordering::Knowledge* last_reader_ = nullptr;
  int repeats_ = 0;
  Conflict conflict_{};
  std::array<std::byte, 32> overwritten_{};
};

}  // namespace cukiln::detail::emulator
