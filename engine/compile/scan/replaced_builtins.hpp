#pragma once

#include <array>
#include <string_view>
#include <utility>

/// NVRTC's pow(float, int) gives a float and its tests give an int. They cannot be declared anew,
/// so calls go to functions of ours. Their names are as long, so that no column moves.
namespace cukiln::detail {

inline constexpr auto replaced_builtins =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"pow", "_Pw"},
                                                                  {"isnan", "_Snan"},
                                                                  {"isinf", "_Sinf"},
                                                                  {"isfinite", "_Sfinite"},
                                                                  {"signbit", "_Signbit"}});

/// Empty for any other name.
inline std::string_view replacement_of_builtin(std::string_view name) {
  for (const auto& [builtin, replacement] : replaced_builtins) {
    if (builtin == name) return replacement;
  }
  return {};
}

inline std::string_view builtin_replaced_by(std::string_view name) {
  for (const auto& [builtin, replacement] : replaced_builtins) {
    if (replacement == name) return builtin;
  }
  return {};
}

}  // namespace cukiln::detail
