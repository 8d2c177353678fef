#include <algorithm>

#include "cukiln/buffer.hpp"
#include "device/copies.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

template <class Queue>
void run_in(const Memory& memory, const Memory& other, const StreamRef* stream,
            const Queue& queue) {
  if (memory.bytes > 0) queue_on(*memory.device, memory, other, stream, queue);
}

void copy_between_devices(const Memory& target, const Memory& source, const StreamRef* stream) {
  auto& device = *target.device;
  auto& other = *source.device;
  if (stream == nullptr) {
    other.synchronize(other.record(nullptr).get());
  } else if (device.is_capturing(device.handle_of(*stream))) {
    fail(code::wrong_device, "a copy between two devices cannot be captured into a graph",
         "copy before the graph is launched");
  }
  const void* from = source.owner.moves ? source.exposed_address() : source.address;
  run_in(target, {}, stream, [&](void* to, void*, CUstream_st* handle) {
    device.copy_from_peer(to, other, from, target.bytes, handle);
    if (stream == nullptr || device.info().emulated || other.info().emulated) return;
    // The source is freed after work on its own device, so that has to stand in for the copy.
    const auto stand_in = other.create_stream(false);
    other.wait(stand_in.get(), device.record(handle).get());
    other.record(stand_in.get());
    if (source.uses) source.uses->note(stand_in.get());
  });
}

}  // namespace

void require_length(const Memory& memory, std::size_t count, std::size_t element_size,
                    const char* other_side) {
  if (count == memory.bytes / element_size) return;
  if (!memory.device) fail_empty("the buffer");
  fail(code::invalid_argument,
       fmt::format("cannot copy between {} on the device and {} {}",
                   counted(memory.bytes / element_size, "element"), count, other_side),
       "give both sides the same length; subview(first, count) takes a part");
}

void require_apart(const void* to, const void* from, std::size_t bytes) {
  const auto [low, high] =
      std::minmax({reinterpret_cast<std::uintptr_t>(to), reinterpret_cast<std::uintptr_t>(from)});
  if (high - low < bytes) fail_overlap();
}

void fail_overlap() {
  fail(code::invalid_argument, "the two sides of the copy overlap", "copy through another buffer");
}

void* Memory::exposed_address() const {
  if (uses) uses->lose_track();
  if (!owner.moves) return address;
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
  return {device, owner, static_cast<char*>(address) + first * element_size, count * element_size,
          uses};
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
  if (source.device.get() != device.get()) return copy_between_devices(*this, source, stream);
  run_in(*this, source, stream, [&](void* to, void* from, CUstream_st* handle) {
    if (to == from) return;
    require_apart(to, from, bytes);
    device->copy(to, from, bytes, CopyDirection::on_device, handle);
  });
}

void Memory::zero(const StreamRef* stream) const {
  run_in(*this, {}, stream,
         [this](void* start, void*, CUstream_st* handle) { device->zero(start, bytes, handle); });
}

void Memory::prefetch(bool to_host, const StreamRef& stream) const {
  run_in(*this, {}, &stream, [&](void* start, void*, CUstream_st* handle) {
    device->prefetch(start, bytes, to_host, handle);
  });
}

void Memory::end_uses_in(const StreamRef& stream) const {
  if (!device) return;
  auto* handle = device->handle_of(stream);
  if (uses) uses->end_in(handle);
}

}  // namespace cukiln::detail
