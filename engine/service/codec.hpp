#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/request/request.hpp"

/// The bytes that pass to and from workers, and that the cache stores.
namespace cukiln::detail {

/// For the types that codec.cpp lists. Of `find_header`, only its presence is kept.
template <class T>
std::string encode(const T& value);
/// Nothing unless `bytes` is exactly one value.
template <class T>
std::optional<T> decode(std::string_view bytes);

}  // namespace cukiln::detail
