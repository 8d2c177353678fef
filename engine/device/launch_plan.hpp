#pragma once

#include <string>

#include "cukiln/launch.hpp"
#include "device/device.hpp"

namespace cukiln::detail {

/// Fills in `shape`, all but its stream, with what `launch` gives or leaves to be chosen, and
/// checks it against the limits of the kernel and the device. Returns false if the launch is empty.
bool plan_launch(const Launch& launch, DeviceFunction& function, const DeviceInfo& device,
                 Shape& shape);

Diagnostic cooperative_grid_too_large(std::string_view kernel, const Extent& grid, int resident);

/// "256" or "16 x 16".
std::string to_string(const Extent& extent);

}  // namespace cukiln::detail
