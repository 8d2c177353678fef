#pragma once

#include <string>

#include "cukiln/launch.hpp"
#include "device/device.hpp"

namespace cukiln::detail {

/// Fills in `shape`, all but its stream, with what `launch` gives or leaves to be chosen, and
/// checks it against the limits of the kernel and the device. Returns false if the launch is empty.
bool plan_launch(const Launch& launch, DeviceFunction& function, const DeviceInfo& device,
                 Shape& shape);

/// Whether its shape is no more than a count of threads.
inline bool is_plain_count(const Launch& launch) {
  return launch.threads.given && launch.threads.y == 1 && launch.threads.z == 1 &&
         !launch.grid.given && !launch.block.given && !launch.cluster.given &&
         launch.shared_bytes == 0 && !launch.cooperative;
}

/// Does the same for a launch like the last one that was planned, and else returns false.
inline bool repeat_plan(const Launch& launch, const DeviceFunction& function, Shape& shape) {
  const auto block = is_plain_count(launch) ? function.block_chosen_for(launch.threads.x) : 0;
  if (block == 0) return false;
  shape.block = {block, 1, 1};
  shape.grid = {(static_cast<std::uint32_t>(launch.threads.x) - 1) / block + 1, 1, 1};
  return true;
}

[[noreturn]] void refuse_launch(const DeviceFunction& function, std::string_view reason,
                                std::string_view fix);
Diagnostic cooperative_grid_too_large(std::string_view kernel, const Extent& grid, int resident);

/// "256" or "16 x 16".
std::string to_string(const Extent& extent);

}  // namespace cukiln::detail
