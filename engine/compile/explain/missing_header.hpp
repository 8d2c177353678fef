#pragma once

#include <string>

#include "compile/adapt/source_files.hpp"
#include "toolkit/toolkit.hpp"

namespace cukiln::detail {

/// Without a place. `includer` is the file that asks for the header, as NVRTC calls it.
Diagnostic explain_missing_header(const std::string& header, const std::string& includer,
                                  const SourceFiles& program, const Toolkit& toolkit);

}  // namespace cukiln::detail
