#pragma once

#include <cstddef>
#include <shared_mutex>
#include <span>

#include "device/device.hpp"

namespace cukiln::detail {

/// A variable of a live module, which each reload puts somewhere else. Views of it keep the address
/// that it had at first, and have it as their owner.
class MovingMemory {
 public:
  MovingMemory(Device& device, void* address)
      : device_(device), first_(static_cast<std::byte*>(address)), now_(first_) {}
  virtual ~MovingMemory() = default;

  /// Null for any other owner.
  static const MovingMemory* of(DeviceTag owner) {
    return owner.moves ? static_cast<const MovingMemory*>(owner.identity) : nullptr;
  }
  DeviceTag tag() const { return {this, device_.tag().index, true}; }
  Device& device() const { return device_; }
  void* first_address() const { return first_; }

  /// Swaps in the module's new code, if that is due and work in `stream` allows it.
  virtual void catch_up(CUstream_st* stream) const = 0;
  /// Under the device's swap lock. The memory's present place is never freed from now on.
  virtual void expose() const = 0;
  /// Under the device's swap lock, after work on it was queued.
  virtual void note_use(CUstream_st* stream) const = 0;

  /// Under the device's swap lock.
  void* resolve(const void* address) const {
    return now_ + (static_cast<const std::byte*>(address) - first_);
  }
  void move_to(void* address) { now_ = static_cast<std::byte*>(address); }

 private:
  Device& device_;
  std::byte* const first_;
  std::byte* now_;
};

/// The tag of the device that some memory is on.
inline DeviceTag device_of(DeviceTag owner) {
  return owner.moves ? MovingMemory::of(owner)->device().tag() : owner;
}

/// Where an address of `owner`'s is now. Under the device's swap lock, if it moves.
inline void* present_address(DeviceTag owner, const void* address) {
  return owner.moves ? MovingMemory::of(owner)->resolve(address) : const_cast<void*>(address);
}

/// Holds the memory of `owners`, all on one device, in place while work on it is queued. A thread
/// may have one at a time.
class Anchor {
 public:
  Anchor(std::span<const DeviceTag> owners, CUstream_st* stream);

  /// After the work was queued.
  void note_use(DeviceTag owner, CUstream_st* stream) const {
    if (owner.moves) MovingMemory::of(owner)->note_use(stream);
  }

  void* resolve(DeviceTag owner, const void* address) const {
    return present_address(owner, address);
  }

 private:
  std::shared_lock<FairMutex> lock_;
};

}  // namespace cukiln::detail
