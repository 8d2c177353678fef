#pragma once

#include "device/device.hpp"

namespace cukiln::detail {

/// Memory for the checks themselves. It has a byte to spare, so that the start of a later
/// allocation is never taken for its end.
inline OwnedMemory allocate_own(Device& device, std::size_t bytes) {
  auto memory = device.allocate(bytes + 1, MemoryKind::pooled);
  if (memory.uses) memory.uses->lose_track();  // No launch has it among its arguments.
  return memory;
}

}  // namespace cukiln::detail
