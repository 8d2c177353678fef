#pragma once

#include "device/device.hpp"

namespace cukiln::detail {

/// Memory for the checks themselves, also during a capture. It has a byte to spare, so that the
/// start of a later allocation is never taken for its end.
inline std::shared_ptr<void> allocate_own(Device& device, std::size_t bytes) {
  std::shared_ptr<void> memory;
  device.outside_capture([&] { memory = device.allocate(bytes + 1, false); });
  return memory;
}

}  // namespace cukiln::detail
