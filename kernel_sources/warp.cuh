// Sums across the 32 lanes of a warp, all of which must call. The order of additions is fixed.
#pragma once

constexpr unsigned all_lanes = 0xFFFFFFFF;

template <class T>
__device__ T warp_sum(T value) {
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(all_lanes, value, distance);
  return value;
}

// The sum of this lane's value and those of the lanes below it.
template <class T>
__device__ T warp_scan(T value) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const T below = __shfl_up_sync(all_lanes, value, distance);
    if (threadIdx.x % 32 >= distance) value += below;
  }
  return value;
}
