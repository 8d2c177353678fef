#pragma once

#include <array>

#include "cukiln/buffer.hpp"
#include "device/moving_memory.hpp"

namespace cukiln::detail {

/// Throws unless `memory` has `count` elements. `other_side` says where those are.
void require_length(const Memory& memory, std::size_t count, std::size_t element_size,
                    const char* other_side);
[[noreturn]] void fail_overlap();
/// Throws if the two sides of a copy overlap.
void require_apart(const void* to, const void* from, std::size_t bytes);

/// Has `queue` put work on `memory` and `other` into `stream` or, if that is null, waits for it. It
/// gets their addresses, and the stream.
template <class Queue>
void queue_on(Device& device, const Memory& memory, const Memory& other, const StreamRef* stream,
              const Queue& queue) {
  auto* handle = stream != nullptr ? device.handle_of(*stream) : nullptr;
  {
    const Anchor anchor(std::array{memory.owner, other.owner}, handle);
    queue(anchor.resolve(memory.owner, memory.address), anchor.resolve(other.owner, other.address),
          handle);
    for (const auto* used : {&memory, &other}) {
      anchor.note_use(used->owner, handle);
      if (stream != nullptr && used->uses) used->uses->note(handle);
    }
  }
  if (stream == nullptr) device.synchronize(handle);
}

}  // namespace cukiln::detail
