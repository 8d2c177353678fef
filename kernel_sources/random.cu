// Random numbers from cuRAND's device functions. What an element gets depends on the seed, the
// sequence and its own position, so any launch shape gives the same output.
#include <curand_kernel.h>

#include "pack.cuh"

using Philox = curandStatePhilox4_32_10_t;
using Count = unsigned long long;

template <bool normal>
__device__ void draw(Philox& state, Pack<float>& pack) {
  const float4 drawn = normal ? curand_normal4(&state) : curand_uniform4(&state);
  pack = {drawn.x, drawn.y, drawn.z, drawn.w};
}

template <bool normal>
__device__ void draw(Philox& state, Pack<double>& pack) {
  const double2 drawn = normal ? curand_normal2_double(&state) : curand_uniform2_double(&state);
  pack = {drawn.x, drawn.y};
}

// output[i] is `shift` plus `scale` times number `offset + i` of the sequence. One round of Philox
// makes a pack, and any state can be set up in constant time, so none is stored.
template <class T, bool normal>
__global__ void fill(T* output, size_t count, Count seed, Count sequence, Count offset, T shift,
                     T scale) {
  constexpr int size = Pack<T>::size;
  const int skipped = offset % size;
  const auto make = [&](size_t index) {
    Philox state;
    curand_init(seed, sequence, (offset / size + index) * 4, &state);
    Pack<T> pack;
    draw<normal>(state, pack);
    if (normal) {
      for (T& item : pack.items) item = fma(item, scale, shift);
    }
    return pack;
  };
  const size_t step = size_t(gridDim.x) * blockDim.x;
  size_t index = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (skipped == 0 && is_pack_aligned(output)) {
#pragma unroll 1
    for (; index < count / size; index += step) store_pack(output + index * size, make(index));
  }
#pragma unroll 1
  for (; index * size < count + skipped; index += step) {
    const Pack<T> pack = make(index);
    for (int i = 0; i < size; ++i) {
      const size_t at = index * size + i - skipped;  // It wraps for a number before the offset.
      if (at < count) output[at] = pack.items[i];
    }
  }
}

// State i starts at `offset` of sequence `first_sequence + i`.
template <class State>
__global__ void set_up_states(State* states, size_t count, Count seed, Count first_sequence,
                              Count offset) {
  const size_t step = size_t(gridDim.x) * blockDim.x;
  for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count; i += step) {
    State state{};
    curand_init(seed, first_sequence + i, offset, &state);
    states[i] = state;
  }
}
