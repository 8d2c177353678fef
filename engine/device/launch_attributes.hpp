#pragma once

#include "cukiln/launch.hpp"
#include "device/device.hpp"

namespace cukiln::detail {

inline bool has_attributes(const Launch& launch) {
  return launch.dependent || launch.priority || launch.carveout_bytes ||
         launch.l2_window.bytes != 0;
}

/// Checks them against the device, and adds them to `shape`.
void add_attributes(const Launch& launch, const DeviceFunction& function, Device& device,
                    Shape& shape);

}  // namespace cukiln::detail
