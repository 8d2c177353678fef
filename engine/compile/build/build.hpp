#pragma once

#include "compile/build/stages.hpp"

namespace cukiln::detail {

/// Answers a request in this process. A fault in the input is a result, and is not thrown.
BuildResult build(const BuildRequest& request, LazyToolkit& tools, NvrtcRunner& nvrtc);

}  // namespace cukiln::detail
