#pragma once

#include <string_view>

namespace cukiln::detail {

/// What to do about a message of the assembler or the linker; empty if it is not a known one.
/// Unlike a hint, it leaves open that another architecture would take the code.
std::string_view advice_for(std::string_view said);

}  // namespace cukiln::detail
