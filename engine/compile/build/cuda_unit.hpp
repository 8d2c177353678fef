#pragma once

#include "compile/build/context.hpp"
#include "compile/build/unit.hpp"
#include "compile/request/tool_options.hpp"

namespace cukiln::detail {

/// Compiles CUDA source to PTX and a cubin. It is made relocatable if it calls what it lacks.
Unit compile_cuda(const Source& source, Options options, CodeSettings settings,
                  const BuildContext& context);

}  // namespace cukiln::detail
