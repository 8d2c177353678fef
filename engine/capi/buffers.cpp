// The C API's device memory.
#include "capi/objects.hpp"

namespace cukiln::capi {
namespace {

/// `memory` is a Buffer or a View.
template <class Memory>
cukiln_buffer* buffer_around(const Memory& memory) {
  const Argument argument(memory);
  return new cukiln_buffer{memory.template as<std::byte>(), sizeof(*memory.data()), argument};
}

View<std::byte> part_to_copy(const cukiln_buffer* buffer, std::size_t first, std::size_t count,
                             const void* host) {
  const auto size = required(buffer, "buffer")->element_size;
  const auto total = cukiln_buffer_count(buffer);
  if (first > total || count > total - first) {
    refuse_call(std::to_string(count) + " elements from " + std::to_string(first) +
                    " on do not lie in a buffer of " + std::to_string(total),
                "count in elements, not in bytes");
  }
  if (count > 0) required(host, "host");
  return buffer->bytes.subview(first * size, count * size);
}

}  // namespace
}  // namespace cukiln::capi

namespace capi = cukiln::capi;

cukiln_error* cukiln_buffer_create(const cukiln_engine* engine, cukiln_element element,
                                   size_t count, cukiln_buffer** buffer) {
  return capi::deliver(buffer, [&] {
    return capi::with_element(element, [&]<class T>(T) {
      return capi::buffer_around(capi::required(engine, "engine")->engine.allocate<T>(count));
    });
  });
}

cukiln_error* cukiln_module_variable(const cukiln_module* module, const char* name,
                                     cukiln_element element, cukiln_buffer** buffer) {
  return capi::deliver(buffer, [&] {
    const auto& owner = capi::required(module, "module")->module;
    return capi::with_element(element, [&]<class T>(T) {
      return capi::buffer_around(owner.variable<T>(capi::required(name, "name")).view());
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
