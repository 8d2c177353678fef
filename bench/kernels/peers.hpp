#pragma once

#include <cstddef>

/// NVIDIA's own kernels, which nvcc builds. All work in the default stream, and throw if it fails.
namespace peers {

/// What either of CUB's calls needs for `count` floats.
std::size_t cub_workspace_bytes(int count);
void cub_sum(void* workspace, std::size_t bytes, const float* values, float* result, int count);
void cub_exclusive_scan(void* workspace, std::size_t bytes, const float* input, float* output,
                        int count);

/// cuRAND's host API, with Philox.
void curand_uniform(float* output, std::size_t count);
void curand_normal(float* output, std::size_t count);

}  // namespace peers
