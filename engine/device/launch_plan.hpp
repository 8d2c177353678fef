#pragma once

#include <string>

#include "cukiln/launch.hpp"
#include "device/device.hpp"

namespace cukiln::detail {

/// Fills in `shape`, all but its stream, with what `launch` gives or leaves to be chosen, and
/// checks it against the limits of the kernel and the device. Returns false if the launch is empty.
bool plan_launch(const Launch& launch, DeviceFunction& function, const DeviceInfo& device,
                 Shape& shape);

/// Whether its shape is no more than a row of threads or of blocks, and maybe a block of one row.
inline bool is_plain_row(const Launch& launch) {
  const auto is_row = [](const Dim3& size) { return size.y == 1 && size.z == 1; };
  return launch.threads.given != launch.grid.given && is_row(launch.threads) &&
         is_row(launch.grid) && is_row(launch.block) && !launch.cluster.given &&
         launch.shared_bytes == 0 && !launch.cooperative;
}

/// Does the same for a launch like the last one that was planned, and else returns false.
inline bool repeat_plan(const Launch& launch, const DeviceFunction& function, Shape& shape) {
  const bool by_count = launch.threads.given;
  const auto work = by_count ? launch.threads.x : launch.grid.x;
  if (!is_plain_row(launch) || work < 1 || work > INT32_MAX)
    return false;  // Every GPU takes that grid.
  std::uint32_t block = 0;
  if (!launch.block.given) {
    block = by_count ? function.block_chosen_for(work) : 0;
  } else if (function.has_taken_block(launch.block.x)) {
    block = static_cast<std::uint32_t>(launch.block.x);
  }
  if (block == 0) return false;
  const auto count = static_cast<std::uint32_t>(work);
  shape.block = {block, 1, 1};
  shape.grid = {by_count ? (count - 1) / block + 1 : count, 1, 1};
  return true;
}

[[noreturn]] void refuse_launch(const DeviceFunction& function, std::string_view reason,
                                std::string_view fix);
Diagnostic cooperative_grid_too_large(std::string_view kernel, const Extent& grid, int resident);

/// "256" or "16 x 16".
std::string to_string(const Extent& extent);

}  // namespace cukiln::detail
