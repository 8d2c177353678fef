#pragma once

#include "compile/adapt/preprocessed.hpp"
#include "compile/adapt/rewriting.hpp"

namespace cukiln::detail {

/// Under #pragma pack, GCC lets a bit-field cross any boundary, and NVRTC does not. So a class
/// with such a field gets an assertion, which holds only where the two are known to agree.
void check_packed_bit_fields(const Preprocessed& code, TokenEdits& edits);

}  // namespace cukiln::detail
