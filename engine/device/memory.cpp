#include <algorithm>

#include "cukiln/buffer.hpp"
#include "device/moving_memory.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

void require_length(const Memory& memory, std::size_t count, std::size_t element_size,
                    const char* other_side) {
  if (count == memory.bytes / element_size) return;
  if (!memory.device) fail_empty("the buffer");
  fail(code::invalid_argument,
       fmt::format("cannot copy between {} on the device and {} {}",
                   counted(memory.bytes / element_size, "element"), count, other_side),
       "give both sides the same length; subview(first, count) takes a part");
}

/// `queue` gets the address of `memory`, and that of `other` or null.
template <class Queue>
void run_in(const Memory& memory, const Memory& other, const StreamRef* stream,
            const Queue& queue) {
  if (memory.bytes == 0) return;
  auto* handle = stream != nullptr ? memory.device->handle_of(*stream) : nullptr;
  {
    const Anchor anchor(std::array{memory.owner, other.owner}, handle);
    queue(anchor.resolve(memory.owner, memory.address), anchor.resolve(other.owner, other.address),
          handle);
    for (const auto& owner : {memory.owner, other.owner}) anchor.note_use(owner, handle);
  }
  if (stream == nullptr) memory.device->synchronize(handle);
}

}  // namespace

void* Memory::exposed_address() const {
  const Anchor anchor({&owner, 1}, nullptr);
  MovingMemory::of(owner)->expose();
  return anchor.resolve(owner, address);
}

Memory Memory::slice(std::size_t first, std::size_t count, std::size_t element_size) const {
  const auto size = bytes / element_size;
  if (first > size || count > size - first) {
    fail(code::invalid_argument,
         fmt::format("a subview of {} from element {} does not fit in a view of {}", count, first,
                     size),
         "keep first + count within the size");
  }
  return {device, owner, static_cast<char*>(address) + first * element_size, count * element_size};
}

void Memory::require_elements(std::size_t size, std::size_t alignment) const {
  if (bytes % size == 0 && reinterpret_cast<std::uintptr_t>(address) % alignment == 0) return;
  fail(code::invalid_argument,
       fmt::format("{} at {} cannot be viewed as elements of {}, aligned to {}",
                   counted(bytes, "byte"), address, counted(size, "byte"), alignment),
       "take a subview that starts and ends on an element");
}

void Memory::read(void* host, std::size_t count, std::size_t element_size,
                  const StreamRef* stream) const {
  require_length(*this, count, element_size, "on the host");
  run_in(*this, {}, stream, [&](void* from, void*, CUstream_st* handle) {
    device->copy(host, from, bytes, CopyDirection::to_host, handle);
  });
}

void Memory::write(const void* host, std::size_t count, std::size_t element_size,
                   const StreamRef* stream) const {
  require_length(*this, count, element_size, "on the host");
  run_in(*this, {}, stream, [&](void* to, void*, CUstream_st* handle) {
    device->copy(to, host, bytes, CopyDirection::to_device, handle);
  });
}

void Memory::copy_from(const Memory& source, std::size_t element_size,
                       const StreamRef* stream) const {
  require_length(*this, source.bytes / element_size, element_size, "in the source");
  if (bytes == 0) return;
  device->require_own(device_of(source.owner), "the source of the copy");
  run_in(*this, source, stream, [&](void* to, void* from, CUstream_st* handle) {
    if (to == from) return;
    const auto [low, high] =
        std::minmax({reinterpret_cast<std::uintptr_t>(to), reinterpret_cast<std::uintptr_t>(from)});
    if (high - low < bytes) {
      fail(code::invalid_argument, "the two sides of the copy overlap",
           "copy through another buffer");
    }
    device->copy(to, from, bytes, CopyDirection::on_device, handle);
  });
}

void Memory::zero(const StreamRef* stream) const {
  run_in(*this, {}, stream,
         [this](void* start, void*, CUstream_st* handle) { device->zero(start, bytes, handle); });
}

}  // namespace cukiln::detail
