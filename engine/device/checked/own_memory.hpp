#pragma once

#include "device/device.hpp"

namespace cukiln::detail {

/// Memory for the checks themselves. It has a byte to spare, so that the start of a later
/// allocation is never taken for its end.
inline OwnedMemory allocate_own(Device& device, std::size_t bytes) {
  return device.allocate(bytes + 1, MemoryKind::pooled);
}

}  // namespace cukiln::detail
