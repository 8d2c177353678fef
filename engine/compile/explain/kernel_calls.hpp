#pragma once

#include <optional>
#include <vector>

#include "compile/source/program.hpp"

namespace cukiln::detail {

/// Warnings for kernels that device code calls without <<<...>>>. nvcc refuses such a call. NVRTC
/// says nothing, and runs the kernel's body in the calling thread.
std::vector<Diagnostic> explain_kernel_calls(const Program& program);

/// The first launch of a __device__ function, which NVRTC refuses without saying where.
std::optional<Diagnostic> explain_launch_of_function(const Program& program);

}  // namespace cukiln::detail
