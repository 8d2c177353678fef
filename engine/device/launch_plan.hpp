#pragma once

#include <optional>
#include <string_view>

#include "cukiln/launch.hpp"
#include "device/device.hpp"

namespace cukiln::detail {

/// Fills in what a launch leaves out and checks it against the limits of the kernel and the device.
/// Nothing if the launch is empty. The stream is left to the caller.
std::optional<Shape> plan_launch(const Launch& launch, std::string_view kernel,
                                 DeviceFunction& function, const DeviceInfo& device);

/// "256" or "16 x 16".
std::string to_string(const Extent& extent);

}  // namespace cukiln::detail
