#include "factor.cuh"

__global__ void scale(int* x) {
  x[threadIdx.x] *= factor;
}
