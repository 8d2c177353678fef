#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

/// How a text's meaning can change while it and all that it includes stay the same.
struct Volatility {
  std::vector<std::string> tested_headers{};  ///< By __has_include, or a macro named after it.
  std::string cause{};  ///< One that cannot be watched, worded to follow the file's name.
  bool reads_clock = false;
};

Volatility volatility_of(std::string_view text);

}  // namespace cukiln::detail
