#include <curand.h>

#include <algorithm>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <stdexcept>
#include <string>

#include "peers.hpp"

namespace peers {
namespace {

void check(int status) {
  if (status != 0) throw std::runtime_error("a peer failed with status " + std::to_string(status));
}

curandGenerator_t philox() {
  static const auto generator = [] {
    curandGenerator_t made = nullptr;
    check(curandCreateGenerator(&made, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    return made;
  }();
  return generator;
}

}  // namespace

std::size_t cub_workspace_bytes(int count) {
  const float* input = nullptr;
  float* output = nullptr;
  std::size_t for_sum = 0;
  std::size_t for_scan = 0;
  check(cub::DeviceReduce::Sum(nullptr, for_sum, input, output, count));
  check(cub::DeviceScan::ExclusiveSum(nullptr, for_scan, input, output, count));
  return std::max(for_sum, for_scan);
}

void cub_sum(void* workspace, std::size_t bytes, const float* values, float* result, int count) {
  check(cub::DeviceReduce::Sum(workspace, bytes, values, result, count));
}

void cub_exclusive_scan(void* workspace, std::size_t bytes, const float* input, float* output,
                        int count) {
  check(cub::DeviceScan::ExclusiveSum(workspace, bytes, input, output, count));
}

void curand_uniform(float* output, std::size_t count) {
  check(curandGenerateUniform(philox(), output, count));
}

void curand_normal(float* output, std::size_t count) {
  check(curandGenerateNormal(philox(), output, count, 0, 1));
}

}  // namespace peers
