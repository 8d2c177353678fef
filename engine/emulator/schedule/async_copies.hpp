#pragma once

#include <memory>
#include <vector>

#include "emulator/memory/races.hpp"
#include "emulator/memory/regions.hpp"

namespace cukiln::detail::emulator {

/// The cp.async copies of a checked block that have not been waited for. Their bytes have moved,
/// but any access to either side races with them until they land.
class AsyncCopies {
 public:
  struct Copy {
    std::uint32_t thread = 0;
    std::uint32_t bytes = 0;
    std::uint64_t to = 0;  ///< In the block's shared memory.
    std::uint32_t read_bytes = 0;
    Region* source = nullptr;
    std::uint64_t from = 0;
    std::shared_ptr<Region> kept{};  ///< The source, if the kernel could free it.

    std::uint32_t group = 0;
    const std::byte* barrier = nullptr;
    bool phase = false;
  };

  AsyncCopies(RaceDetector& races, Shadow& shared, int warps)
      : races_(races), shared_(shared), by_warp_(warps) {}
  void start_block();

  void add(Copy copy);
  void commit(int warp, Lanes lanes);
  /// Lands all but each thread's `newest` groups.
  void wait(int warp, Lanes lanes, std::uint32_t newest);
  /// The thread's copies so far hold up this phase of an mbarrier.
  void tie(std::uint32_t thread, const std::byte* barrier, bool phase);
  /// A thread has seen that the mbarrier is in `phase` now.
  void notice(const std::byte* barrier, bool phase);

 private:
  struct OfWarp {
    std::vector<Copy> copies;
    std::array<std::uint32_t, warp_size> open_group{};
  };

  void land(const Copy& copy, bool counts_as_now);

  RaceDetector& races_;
  Shadow& shared_;
  std::vector<OfWarp> by_warp_;
  bool has_tied_ = false;
};

}  // namespace cukiln::detail::emulator
