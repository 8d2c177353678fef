#pragma once

#include <cstddef>
#include <vector>

#include "compile/adapt/source_files.hpp"

/// Finds what nvcc refuses or warns of, and NVRTC compiles to something else than was meant.
namespace cukiln::detail {

/// The tokens at which device code calls a kernel without a launch.
std::vector<std::size_t> plain_kernel_calls(const Outline& outline,
                                            const std::vector<Declaration>& declarations);
/// The names in `extern __shared__ T* name;`.
std::vector<std::size_t> extern_shared_pointers(const Outline& outline);

/// Whether the preprocessed code may have either.
bool may_have_unchecked_mistake(const SourceFiles& program);

}  // namespace cukiln::detail
