#pragma once

#include <string_view>

#include "compile/scan/tokens.hpp"

namespace cukiln::detail {

struct Expansion {
  std::string_view use{};  ///< The macro's name, where the source has it.
  double tokens = 0;
};

/// The use of one of the source's own macros that yields the most. An estimate: nothing is
/// expanded.
Expansion largest_expansion(std::string_view source);

/// The name of the first template that instantiates itself more than once, and so may double its
/// work at each level; empty if there is none.
std::string_view branching_template(std::string_view source);

}  // namespace cukiln::detail
