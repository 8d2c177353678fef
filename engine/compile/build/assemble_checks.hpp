#pragma once

#include "compile/request/tool_options.hpp"
#include "image/image.hpp"

namespace cukiln::detail {

/// Like `add_checks`, and makes a new cubin.
void assemble_checks(ImageData& image, Options options, const CodeSettings& settings,
                     const Toolkit& toolkit);

}  // namespace cukiln::detail
