#pragma once

#include "compile/adapt/preprocessed.hpp"

namespace cukiln::detail {

/// Gives each token its column, by matching the preprocessor's lines with those of the files. Only
/// diagnostics and line information depend on this.
void find_origins(const SourceFiles& program, Preprocessed& code);

}  // namespace cukiln::detail
