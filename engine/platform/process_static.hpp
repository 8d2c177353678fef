#pragma once

#include <memory>

namespace cukiln::detail {

void destroy_at_unload(const void* object, void (*destroy)(const void*));

/// For a static variable. The object is not destroyed at exit, where the host's static objects and
/// threads may still use it. It is when a plug-in that has cukiln linked into it is unloaded.
template <class T>
T& process_static(std::unique_ptr<T> object) {
  destroy_at_unload(object.get(), [](const void* made) { delete static_cast<const T*>(made); });
  return *object.release();
}

template <class T>
T& process_static() {
  return process_static(std::make_unique<T>());
}

}  // namespace cukiln::detail
