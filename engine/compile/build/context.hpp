#pragma once

#include "compile/request/dump.hpp"
#include "compile/tools/nvrtc_runner.hpp"

namespace cukiln::detail {

/// What the compiles of one build share.
struct BuildContext {
  const Toolkit& toolkit;
  const Dump& dump;
  NvrtcRunner& nvrtc;
  Dependencies& dependencies;
  const DeviceFacts& facts;
};

}  // namespace cukiln::detail
