#pragma once

#include "cukiln/tensor_map.hpp"
#include "device/device.hpp"

namespace cukiln::detail {

/// Holds the options against each rule of cuTensorMapEncodeTiled, and against the memory's size.
TensorLayout plan_tensor_map(const DeviceInfo& device, void* address, std::size_t bytes,
                             const HostType& element, TensorMapOptions options);

}  // namespace cukiln::detail
