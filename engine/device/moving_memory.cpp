#include "device/moving_memory.hpp"

namespace cukiln::detail {

Anchor::Anchor(std::span<const DeviceTag> owners, CUstream_st* stream) {
  Device* device = nullptr;
  for (const auto& owner : owners) {
    if (const auto* memory = MovingMemory::of(owner)) {
      memory->catch_up(stream);
      device = &memory->device();
    }
  }
  if (device != nullptr) lock_ = std::shared_lock(device->swap_lock());
}

}  // namespace cukiln::detail
