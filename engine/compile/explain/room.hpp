#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cukiln/diagnostic.hpp"

namespace cukiln::detail {

/// If a diagnostic is about a kind of memory that is full, notes the largest things that the units'
/// PTX puts there. Returns the name of the very largest, or nothing.
std::string note_users_of_room(const std::vector<std::string_view>& units, Diagnostic& diagnostic);

}  // namespace cukiln::detail
