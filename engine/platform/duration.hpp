#pragma once

#include <algorithm>
#include <chrono>
#include <string_view>

#include "diagnostics/report.hpp"

namespace cukiln::detail {

/// Rounded up, and held to what can be added to a clock's time. 0 for what is negative or NaN.
inline std::chrono::milliseconds duration_of(double seconds) {
  return std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::duration<double>(seconds > 0 ? std::min(seconds, 1e9) : 0));
}

/// Throws `invalid-option` for what is negative or NaN.
inline void require_seconds(double seconds, std::string_view option) {
  if (!(seconds >= 0))
    fail(code::invalid_option, fmt::format("{} is {}", option, seconds), "use 0 or more");
}

}  // namespace cukiln::detail
