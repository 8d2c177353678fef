#pragma once

#include <map>
#include <memory>
#include <vector>

#include "emulator/memory/accessor.hpp"
#include "emulator/memory/races.hpp"

namespace cukiln::detail::emulator {

/// Each has groups of its own, apart from the last, which holds a transfer until it signals.
enum class AsyncQueue { copies, bulk_reads, bulk_writes, products, transaction };

/// The asynchronous accesses of a checked block that have not been waited for: those of cp.async,
/// bulk copies and wgmma. They are done, but any other access races with them until they land.
class AsyncCopies {
 public:
  AsyncCopies(RaceDetector& races, int warps) : races_(races), by_warp_(warps) {}
  void start_block();

  /// For the access that `accessor` is making at `data`.
  void add(AsyncQueue queue, std::uint32_t thread, const Accessor& accessor, const std::byte* data);
  void commit(AsyncQueue queue, int warp, Lanes lanes);
  /// Lands all but each thread's `newest` groups.
  void wait(AsyncQueue queue, int warp, Lanes lanes, std::uint32_t newest);
  /// A warpgroup's products end together, whichever of its warps waits.
  void finish_products(int warp, std::uint32_t groups);

  /// The thread's copies of cp.async so far hold up this phase of an mbarrier.
  void tie(std::uint32_t thread, const std::byte* barrier, bool phase);
  /// So does the transfer at hand. The barrier is of the block whose copies are `owner`.
  void signal(int warp, AsyncCopies& owner, const std::byte* barrier, bool phase);
  /// A thread has seen that the mbarrier is in `phase` now.
  void notice(const std::byte* barrier, bool phase);

 private:
  using Landing = RaceDetector::Landing;

  struct Flight {
    RaceDetector::Reach reach;
    const std::byte* global;       // Null for shared memory.
    std::shared_ptr<Region> kept;  // If the kernel could free it.
    std::uint32_t group;
    const std::byte* barrier = nullptr;
    bool phase = false;
  };
  struct OfQueue {
    std::vector<Flight> flights;
    std::array<std::uint32_t, warp_size> open_group{};
  };

  OfQueue& of(AsyncQueue queue, std::size_t warp) {
    return by_warp_[warp][static_cast<std::size_t>(queue)];
  }
  void land(const Flight& flight, Landing landing);
  template <class Lands>
  void land_if(std::vector<Flight>& flights, Landing landing, const Lands& lands);

  RaceDetector& races_;
  std::vector<std::array<OfQueue, 5>> by_warp_;
  std::map<std::pair<const std::byte*, bool>, std::vector<Flight>> transactions_;  // By phase.
  bool has_any_ = false;
  bool has_tied_ = false;
};

/// `AsyncCopies::add`, if the code is checked.
void note_flight(Warp& warp, int lane, const Accessor& accessor, const std::byte* data,
                 AsyncQueue queue);

}  // namespace cukiln::detail::emulator
