#pragma once

#include <string_view>

#include "cukiln/diagnostic.hpp"

namespace cukiln::detail {

/// Gives a diagnostic the code and the fix that go with a tool's words, if they are known ones.
bool apply_hint(std::string_view said, Diagnostic& diagnostic);

}  // namespace cukiln::detail
