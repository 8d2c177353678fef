#pragma once

#include <type_traits>

#include "cukiln/export.h"

namespace cukiln::inline CUKILN_RELEASE {

/// An integer or a float of 32 or 64 bits. A sum of integers wraps around.
template <class T>
concept Summable = std::is_arithmetic_v<T> && std::is_same_v<T, std::remove_cv_t<T>> &&
    (sizeof(T) == 4 || sizeof(T) == 8);

}  // namespace cukiln::inline CUKILN_RELEASE
