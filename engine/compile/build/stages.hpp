#pragma once

#include "compile/request/request.hpp"
#include "compile/tools/lazy_toolkit.hpp"
#include "compile/tools/nvrtc_runner.hpp"

namespace cukiln::detail {

/// The way from sources to an image: compile, validate, and link if needed.
ImageData build_image(const BuildRequest& request, bool line_info, LazyToolkit& tools,
                      NvrtcRunner& nvrtc, Dependencies& dependencies);

/// False for machine code that is linked already.
bool needs_toolkit(const BuildRequest& request);

}  // namespace cukiln::detail
