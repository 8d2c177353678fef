#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

/// What can be seen of CUDA source without preprocessing it. These are guesses that save a second
/// compile; the compiler has the last word on each.
struct Outline {
  struct Include {
    std::string name;
    bool quoted = false;
    std::size_t offset = 0;  ///< Of the opening quote or bracket.
  };

  std::vector<Include> includes;
  std::set<std::string> kernels;     ///< Defined once, outside any #if; with their namespaces.
  std::set<std::string> overloaded;  ///< Defined more than once, outside any #if.
  std::set<std::string> templates;
};

Outline outline_of(std::string_view source);

}  // namespace cukiln::detail
