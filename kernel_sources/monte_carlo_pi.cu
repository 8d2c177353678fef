// Estimates pi from the share of random points in the unit square that lie in the quarter circle.
#include <curand_kernel.h>

// Each thread has a Philox subsequence of its own, so the count does not depend on the launch
// shape.
__global__ void count_hits(unsigned long long seed, int threads, int points_each,
                           unsigned long long* hits) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (thread >= threads) return;
  curandStatePhilox4_32_10_t state;
  curand_init(seed, thread, 0, &state);
  unsigned long long inside = 0;
  for (int i = 0; i < points_each; ++i) {
    const float x = curand_uniform(&state);
    const float y = curand_uniform(&state);
    inside += x * x + y * y <= 1.0f;
  }
  atomicAdd(hits, inside);
}
