#pragma once

#include "image/origin.hpp"
#include "toolkit/toolkit.hpp"

namespace cukiln::detail {

/// The assembler does not say which operand it refuses. This tries each register of the instruction
/// on `line` with other types, and names the one whose change cures it.
void blame_operand(const Origin& origin, int line, Architecture target, const Toolkit& toolkit,
                   Diagnostic& diagnostic);

}  // namespace cukiln::detail
