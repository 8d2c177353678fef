#pragma once

#include "arrays.hpp"

/// What PyTorch must be asked and told about a tensor. A call of it costs more than the rest of a
/// launch, so the answers are kept for each tensor.
namespace cukiln::python {

/// Refuses a tensor whose memory does not hold its values, and completes `tensor`.
void meet_tensor(Array& tensor);

/// Tells autograd that a tensor changes in place. Any other array is only marked.
void mark_written(Array& array);
void mark_written(nb::handle tensor);

/// Returns whether PyTorch's allocator takes over, for work in the tensor's current stream. It
/// reuses the memory as early as it would after its own kernels.
bool leave_to_torch(const Engine& engine, const Array& tensor, bool is_captured);

}  // namespace cukiln::python
