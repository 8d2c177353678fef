// The C API's device memory.
#include "capi/objects.hpp"

namespace cukiln::capi {
namespace {

/// `memory` is a Buffer or a View.
template <class Memory>
cukiln_buffer* buffer_around(const Memory& memory, cukiln_element element) {
  const Argument argument(memory);
  return new cukiln_buffer{memory.template as<std::byte>(), sizeof(*memory.data()), element,
                           argument};
}

void require_range(const cukiln_buffer* buffer, std::size_t first, std::size_t count) {
  const auto total = cukiln_buffer_count(required(buffer, "buffer"));
  if (first <= total && count <= total - first) return;
  refuse_call(std::to_string(count) + " elements from " + std::to_string(first) +
                  " on do not lie in a buffer of " + std::to_string(total),
              "count in elements, not in bytes");
}

/// `queue` is null for a copy that waits.
void copy_buffer(const cukiln_buffer* to, const cukiln_buffer* from, const StreamRef* queue) {
  require_same_element(required(to, "to")->element, required(from, "from")->element);
  const auto& target = to->bytes;
  if (const auto& host = from->host) {
    const std::span<const std::byte> bytes(host->data(), host->size());
    queue != nullptr ? target.upload_async(bytes, *queue) : target.upload(bytes);
  } else if (to->host) {
    const std::span bytes(to->host->data(), to->host->size());
    queue != nullptr ? from->bytes.download_async(bytes, *queue) : from->bytes.download(bytes);
  } else {
    queue != nullptr ? target.copy_from_async(from->bytes, *queue) : target.copy_from(from->bytes);
  }
}

View<std::byte> part_to_copy(const cukiln_buffer* buffer, std::size_t first, std::size_t count,
                             const void* host) {
  require_range(buffer, first, count);
  const auto size = buffer->element_size;
  if (count > 0) required(host, "host");
  return buffer->bytes.subview(first * size, count * size);
}

}  // namespace

void require_same_element(cukiln_element to, cukiln_element from) {
  if (to == from || to == CUKILN_BYTE || from == CUKILN_BYTE) return;
  refuse_call("the two sides of the copy have different types of element",
              "convert them in a kernel");
}

}  // namespace cukiln::capi

namespace capi = cukiln::capi;

cukiln_error* cukiln_buffer_create(const cukiln_engine* engine, cukiln_element element,
                                   size_t count, cukiln_buffer** buffer) {
  return capi::deliver(buffer, [&] {
    return capi::with_element(element, [&]<class T>(T) {
      return capi::buffer_around(capi::required(engine, "engine")->engine.allocate<T>(count),
                                 element);
    });
  });
}

cukiln_error* cukiln_buffer_create_managed(const cukiln_engine* engine, cukiln_element element,
                                           size_t count, cukiln_buffer** buffer) {
  return capi::deliver(buffer, [&] {
    return capi::with_element(element, [&]<class T>(T) {
      return capi::buffer_around(
          capi::required(engine, "engine")->engine.allocate_managed<T>(count), element);
    });
  });
}

cukiln_error* cukiln_buffer_create_host(const cukiln_engine* engine, cukiln_element element,
                                        size_t count, cukiln_buffer** buffer) {
  return capi::deliver(buffer, [&] {
    const auto& owner = capi::required(engine, "engine")->engine;
    const auto size = capi::with_element(element, [](auto zero) { return sizeof zero; });
    const auto host = std::make_shared<const cukiln::HostBuffer<std::byte>>(
        owner.allocate_host<std::byte>(count > SIZE_MAX / size ? SIZE_MAX : count * size));
    const auto bytes = owner.view(host->data(), host->size());
    auto* made = capi::with_element(
        element, [&]<class T>(T) { return capi::buffer_around(bytes.as<T>(), element); });
    made->host = host;
    return made;
  });
}

cukiln_error* cukiln_buffer_wrap(const cukiln_engine* engine, void* device_pointer,
                                 cukiln_element element, size_t count, cukiln_buffer** buffer) {
  return capi::deliver(buffer, [&] {
    return capi::with_element(element, [&]<class T>(T) {
      return capi::buffer_around(
          capi::required(engine, "engine")->engine.view(static_cast<T*>(device_pointer), count),
          element);
    });
  });
}

cukiln_error* cukiln_buffer_part(const cukiln_buffer* whole, size_t first, size_t count,
                                 cukiln_buffer** part) {
  return capi::deliver(part, [&] {
    capi::require_range(whole, first, count);
    if (whole->host)
      capi::refuse_call("a host buffer has no parts", "pass an address within its data");
    auto kept =
        whole->whole ? whole->whole : std::make_shared<const cukiln::Argument>(whole->argument);
    auto* made = capi::with_element(whole->element, [&]<class T>(T) {
      return capi::buffer_around(whole->bytes.as<T>().subview(first, count), whole->element);
    });
    made->whole = std::move(kept);
    return made;
  });
}

cukiln_error* cukiln_module_variable(const cukiln_module* module, const char* name,
                                     cukiln_element element, cukiln_buffer** buffer) {
  return capi::deliver(buffer, [&] {
    const auto& owner = capi::required(module, "module")->module;
    return capi::with_element(element, [&]<class T>(T) {
      return capi::buffer_around(owner.variable<T>(capi::required(name, "name")).view(), element);
    });
  });
}

cukiln_error* cukiln_buffer_upload(const cukiln_buffer* buffer, size_t first, size_t count,
                                   const void* host) {
  return capi::guarded([&] {
    const auto part = capi::part_to_copy(buffer, first, count, host);
    part.upload({static_cast<const std::byte*>(host), part.size()});
  });
}

cukiln_error* cukiln_buffer_download(const cukiln_buffer* buffer, size_t first, size_t count,
                                     void* host) {
  return capi::guarded([&] {
    const auto part = capi::part_to_copy(buffer, first, count, host);
    part.download({static_cast<std::byte*>(host), part.size()});
  });
}

cukiln_error* cukiln_buffer_copy(const cukiln_buffer* to, const cukiln_buffer* from) {
  return capi::guarded([&] { capi::copy_buffer(to, from, nullptr); });
}

cukiln_error* cukiln_buffer_zero(const cukiln_buffer* buffer) {
  return capi::guarded([&] { capi::required(buffer, "buffer")->bytes.zero(); });
}

cukiln_error* cukiln_buffer_upload_async(const cukiln_buffer* buffer, size_t first, size_t count,
                                         const void* host, void* queue) {
  return capi::guarded([&] {
    const auto part = capi::part_to_copy(buffer, first, count, host);
    part.upload_async({static_cast<const std::byte*>(host), part.size()}, capi::stream_from(queue));
  });
}

cukiln_error* cukiln_buffer_download_async(const cukiln_buffer* buffer, size_t first, size_t count,
                                           void* host, void* queue) {
  return capi::guarded([&] {
    const auto part = capi::part_to_copy(buffer, first, count, host);
    part.download_async({static_cast<std::byte*>(host), part.size()}, capi::stream_from(queue));
  });
}

cukiln_error* cukiln_buffer_copy_async(const cukiln_buffer* to, const cukiln_buffer* from,
                                       void* queue) {
  const auto stream = capi::stream_from(queue);
  return capi::guarded([&] { capi::copy_buffer(to, from, &stream); });
}

cukiln_error* cukiln_buffer_zero_async(const cukiln_buffer* buffer, void* queue) {
  return capi::guarded(
      [&] { capi::required(buffer, "buffer")->bytes.zero_async(capi::stream_from(queue)); });
}

cukiln_error* cukiln_buffer_prefetch_async(const cukiln_buffer* managed, int to_host, void* queue) {
  return capi::guarded([&] {
    const auto& bytes = capi::required(managed, "managed")->bytes;
    to_host != 0 ? bytes.prefetch_to_host_async(capi::stream_from(queue))
                 : bytes.prefetch_async(capi::stream_from(queue));
  });
}

size_t cukiln_buffer_count(const cukiln_buffer* buffer) {
  return buffer != nullptr ? buffer->bytes.size() / buffer->element_size : 0;
}

cukiln_error* cukiln_buffer_data(const cukiln_buffer* buffer, void** device_pointer) {
  return capi::deliver(device_pointer,
                       [&] { return capi::required(buffer, "buffer")->bytes.data(); });
}

void cukiln_buffer_free(cukiln_buffer* buffer) {
  delete buffer;
}

cukiln_error* cukiln_buffer_free_async(cukiln_buffer* buffer, void* queue) {
  const std::unique_ptr<cukiln_buffer> owned(buffer);
  return capi::guarded([&] {
    // Of a part, the caller has not vouched for the rest.
    if (owned && !owned->whole)
      cukiln::detail::MemoryAccess::of(owned->bytes).end_uses_in(capi::stream_from(queue));
  });
}
