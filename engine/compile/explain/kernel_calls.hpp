#pragma once

#include <optional>
#include <vector>

#include "compile/adapt/preprocessed.hpp"

/// Mistakes that nvcc tells of, and NVRTC compiles or words obscurely.
namespace cukiln::detail {

/// NVRTC compiles a call of a kernel without a launch as a plain call.
std::vector<Diagnostic> explain_kernel_calls(const SourceFiles& program, const Preprocessed& code);

/// `extern __shared__ T* p` is a pointer in shared memory that nothing sets.
std::vector<Diagnostic> explain_shared_pointers(const SourceFiles& program,
                                                const Preprocessed& code);

/// NVRTC gives no place for the launch of a function that is not a kernel.
std::optional<Diagnostic> explain_launch_of_function(const SourceFiles& program);

}  // namespace cukiln::detail
