#include "cukiln/buffer.hpp"
#include "device/device.hpp"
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

template <class Queue>
void run_in(const Memory& memory, const StreamRef* stream, const Queue& queue) {
  if (memory.bytes == 0) return;
  auto* handle = stream != nullptr ? memory.device->handle_of(*stream) : nullptr;
  queue(*memory.device, handle);
  if (stream == nullptr) memory.device->synchronize(handle);
}

void copy_in(const Memory& memory, const StreamRef* stream, void* to, const void* from,
             CopyDirection direction) {
  run_in(memory, stream, [&](Device& device, CUstream_st* handle) {
    device.copy(to, from, memory.bytes, direction, handle);
  });
}

}  // namespace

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
  copy_in(*this, stream, host, address, CopyDirection::to_host);
}

void Memory::write(const void* host, std::size_t count, std::size_t element_size,
                   const StreamRef* stream) const {
  require_length(*this, count, element_size, "on the host");
  copy_in(*this, stream, address, host, CopyDirection::to_device);
}

void Memory::copy_from(const Memory& source, std::size_t element_size,
                       const StreamRef* stream) const {
  require_length(*this, source.bytes / element_size, element_size, "in the source");
  if (bytes == 0 || source.address == address) return;
  device->require_own(source.owner, "the source of the copy");
  const auto from = reinterpret_cast<std::uintptr_t>(source.address);
  const auto to = reinterpret_cast<std::uintptr_t>(address);
  if (from < to + bytes && to < from + bytes) {
    fail(code::invalid_argument, "the two sides of the copy overlap",
         "copy through another buffer");
  }
  copy_in(*this, stream, address, source.address, CopyDirection::on_device);
}

void Memory::zero(const StreamRef* stream) const {
  run_in(*this, stream,
         [this](Device& target, CUstream_st* handle) { target.zero(address, bytes, handle); });
}

}  // namespace cukiln::detail
