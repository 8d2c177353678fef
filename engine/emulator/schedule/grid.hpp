#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <set>
#include <string_view>

#include "emulator/decode/program.hpp"
#include "emulator/machine.hpp"

namespace cukiln::detail::emulator {

/// What the blocks of a checked launch share.
struct GridChecks {
  /// `unordered` is the work in other streams that the launch does not wait for.
  GridChecks(DeviceTickets& device, const std::vector<const QueuedWork*>& unordered);

  /// For a host buffer that has been given an undefined value.
  void note_tainted_host_memory(std::uint64_t base);

  LaunchTickets tickets;
  std::vector<const QueuedWork*> unordered_launches;
  std::vector<const QueuedWork*> unordered_copies;
  std::mutex mutex;
  std::set<std::uint64_t> tainted_host_memory;
};

/// One launch.
struct Grid {
  Machine& machine;
  const Program& program;
  const KernelCode& kernel;
  std::string_view name;
  Shape shape;
  std::vector<std::byte> parameters;
  int resident_clusters;
  std::chrono::milliseconds time_limit;  ///< 0 for none.
  std::uint64_t seed;                    ///< 0 to run in order.
  std::uint64_t workspace = 0;           ///< Where a cooperative grid synchronizes.
  std::unique_ptr<GridChecks> checks{};
  /// A round of a block can be too long to wait for its end before more threads help.
  std::function<void()> while_looping{};

  /// Without a cluster launch, each block is a cluster of its own.
  Extent cluster_extent() const { return shape.cluster[0] != 0 ? shape.cluster : Extent{1, 1, 1}; }
};

inline Extent position_in(const Extent& extent, std::uint64_t index) {
  return {static_cast<std::uint32_t>(index % extent[0]),
          static_cast<std::uint32_t>(index / extent[0] % extent[1]),
          static_cast<std::uint32_t>(index / extent[0] / extent[1])};
}

/// Runs every block, on as many host threads as help. Throws the fault of the earliest block.
/// With a seed it takes one thread, so that the seed repeats the run.
void run_grid(Grid& grid);

}  // namespace cukiln::detail::emulator
