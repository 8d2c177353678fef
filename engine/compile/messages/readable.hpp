#pragma once

#include <string>
#include <string_view>

namespace cukiln::detail {

/// A tool's text with symbols demangled, sizes in decimal, and no namespaces that only version a
/// library.
std::string readable(std::string_view said);

}  // namespace cukiln::detail
