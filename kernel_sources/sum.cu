// The sum of an array, in one launch. Which thread adds which elements, and in what order, follows
// from the length and the grid alone. So a sum of floats repeats exactly, at any address.
#include "pack.cuh"
#include "warp.cuh"

// Thread 0 gets the result.
template <int threads, class T>
__device__ T block_sum(T value) {
  __shared__ T of_warp[threads / 32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return threadIdx.x < 32 ? warp_sum(threadIdx.x < threads / 32 ? of_warp[threadIdx.x] : T()) : T();
}

// A tile is `rows` packs for each thread. `partials` has room for a value a block. `arrivals`
// starts as 0, and `launch` counts the launches that have used it.
template <class T, int threads, int rows>
__global__ void __launch_bounds__(threads)
    sum(const T* __restrict__ values, size_t count, T* result, volatile T* partials,
        unsigned long long* arrivals, unsigned launch) {
  // The low half counts blocks. This clears it, should an earlier launch have been cut short.
  if (threadIdx.x == 0) atomicMax(arrivals, static_cast<unsigned long long>(launch) << 32);
  constexpr int row_size = threads * Pack<T>::size;
  constexpr int tile_size = rows * row_size;
  const int own = threadIdx.x * Pack<T>::size;
  const size_t step = size_t(gridDim.x) * tile_size;
  Pack<T> totals{};
  const auto add_tile = [&totals](auto load_row) {
    Pack<T> packs[rows];
#pragma unroll
    for (int row = 0; row < rows; ++row) packs[row] = load_row(row * row_size);
#pragma unroll
    for (int row = 0; row < rows; ++row) {
#pragma unroll
      for (int i = 0; i < totals.size; ++i) totals.items[i] += packs[row].items[i];
    }
  };
  size_t first = size_t(blockIdx.x) * tile_size;
  if (is_pack_aligned(values)) {
#pragma unroll 1
    for (; first + tile_size <= count; first += step)
      add_tile([&](int at) { return load_pack(values + first + own + at); });
  }
#pragma unroll 1
  for (; first < count; first += step) {
    const int left = int(min(count - first, size_t(tile_size))) - own;
    add_tile([&](int at) { return load_items(values + first + own + at, left - at); });
  }

  T total{};
  for (const T item : totals.items) total += item;
  total = block_sum<threads>(total);
  if (gridDim.x > 1) {  // The block that arrives last adds up what all have left.
    bool is_last = false;
    if (threadIdx.x == 0) {
      partials[blockIdx.x] = total;
      __threadfence();
      const auto before = atomicAdd(arrivals, 1);
      is_last = unsigned(before) == gridDim.x - 1;
      if (is_last) {
        atomicExch(arrivals, before >> 32 << 32);  // For a graph, which repeats `launch`.
        __threadfence();
      }
    }
    if (!__syncthreads_or(is_last)) return;
    total = T();
#pragma unroll 4
    for (unsigned block = threadIdx.x; block < gridDim.x; block += threads)
      total += partials[block];
    total = block_sum<threads>(total);
  }
  if (threadIdx.x == 0) *result = total;
}
