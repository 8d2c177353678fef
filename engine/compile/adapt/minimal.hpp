#pragma once

#include "compile/adapt/source_files.hpp"

namespace cukiln::detail {

/// Whether NVRTC's --minimal leaves out nothing that this program could name or test for. That
/// option drops textures, surfaces and the runtime's API from the built-in header, which saves a
/// small kernel a tenth of its time. `input` is the program with its pre-included headers.
bool can_be_minimal(const SourceFiles& program, const NvrtcInput& input);

}  // namespace cukiln::detail
