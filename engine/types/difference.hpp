#pragma once

#include <optional>
#include <string>

#include "cukiln/layout.hpp"

/// Whether data of one type may be read as another: equal layouts may, whatever their names and
/// however their members are grouped.
namespace cukiln::detail {

struct Difference {
  /// "member 'n', at offset 0, is 'int' in the kernel and 'float' on the host". Empty if the types'
  /// names say it all.
  std::string detail;
};

/// Where the two types come from, as in "in the kernel".
struct Sides {
  const char* given = "on the host";
  const char* wanted = "in the kernel";
};

/// For what a pointer points to, or a value. An array also passes for its element.
std::optional<Difference> first_difference(const Layout& given, const Layout& wanted,
                                           Sides sides = {});

/// For `whole` as one or more of `given`, side by side.
std::optional<Difference> first_difference_in_tiling(const Layout& given, const Layout& whole,
                                                     Sides sides);

}  // namespace cukiln::detail
