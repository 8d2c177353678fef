#pragma once

#include <string_view>

#include "cukiln/diagnostic.hpp"

namespace cukiln::detail {

/// Gives a diagnostic the code and the fix that go with a tool's words, if they are known ones.
bool apply_hint(std::string_view said, Diagnostic& diagnostic);

/// With symbols demangled, sizes in decimal, and no namespaces that only version a library.
std::string readable(std::string_view said);

}  // namespace cukiln::detail
