#pragma once

#include <cstddef>
#include <string>

namespace cukiln::detail {

/// One output of NVRTC or nvJitLink, each of which comes from a pair of calls. Empty if there is
/// none.
template <class Handle>
std::string fetch_bytes(Handle handle, int (*get_size)(Handle, std::size_t*),
                        int (*get)(Handle, char*)) {
  std::size_t size = 0;
  if (get_size(handle, &size) != 0 || size == 0) return {};
  std::string bytes(size, '\0');
  return get(handle, bytes.data()) == 0 ? bytes : std::string();
}

template <class Handle>
std::string fetch_text(Handle handle, int (*get_size)(Handle, std::size_t*),
                       int (*get)(Handle, char*)) {
  auto text = fetch_bytes(handle, get_size, get);
  std::erase(text, '\0');
  return text;
}

}  // namespace cukiln::detail
