#pragma once

#include <cstdint>
#include <functional>

/// A precompiled header is a copy of NVRTC's memory, with pointers into its heap and into the
/// library itself. So it serves another process only if both have the same addresses there.
namespace cukiln::detail {

/// Linux maps a library just below the lowest mapping. While `load` runs, all is reserved from a
/// fixed address up to there, so its library gets the same place in each worker. Returns that
/// address, at which the room for the heap stays reserved; or 0, without calling `load`.
std::uintptr_t load_at_fixed_address(const std::function<void()>& load);

/// Whether a library's function lies just below that address.
bool is_at_fixed_address(const void* function, std::uintptr_t reserved);

}  // namespace cukiln::detail
