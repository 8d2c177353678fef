// Prefix sums in one pass. A block keeps a tile in its registers until it knows the sum of all the
// tiles before it.
//
// Blocks tell each other their sums on a board, which is a tree: level 0 has an entry for each
// tile, level 1 for each 32 tiles, and so on. What lies before a tile is then at most 31 entries on
// each level, which one warp reads at once. No entry waits for an earlier one of its level, so no
// chain of waits runs through the array. And the order of additions is fixed, so floats repeat
// exactly.
#include "pack.cuh"
#include "warp.cuh"

using Word = unsigned long long;

// A block waits for the slowest load of all the blocks before it, so loads should hit L2: each
// block fetches a later tile there. That does harm unless L2 has room beyond the tiles in flight.
constexpr size_t prefetch_distance = CUKILN_L2_BYTES / 4 / 128 * 128;
constexpr bool prefetch_pays = prefetch_distance >= CUKILN_MULTIPROCESSORS * size_t(64 << 10);

// Each word holds 32 bits of the value and a flag that they are there, so no fence is needed.
template <class T>
struct Entry {
  static constexpr int size = sizeof(T) / 4;
  volatile Word words[size];

  __device__ void post(T value) {
    unsigned parts[size];
    memcpy(parts, &value, sizeof value);
    for (int i = 0; i < size; ++i) words[i] = Word(1) << 32 | parts[i];
  }
  __device__ T await() const {
    unsigned parts[size];
    for (int i = 0; i < size; ++i) {
      Word word;
      while ((word = words[i]) == 0) continue;
      parts[i] = unsigned(word);
    }
    T value;
    memcpy(&value, parts, sizeof value);
    return value;
  }
};

template <class T>
struct Board {
  Entry<T>* entries;

  // Each level takes whole groups of 32 entries.
  __device__ Entry<T>* level(int number) const {
    auto* start = entries;
    for (int below = 1; below <= number; ++below) start += ((gridDim.x >> 5 * below) + 1) * 32;
    return start;
  }
  // The sum of the entries before the tile's own in its group of 32. For a whole warp.
  __device__ T before(unsigned tile, int number) const {
    const unsigned own = tile >> 5 * number;
    const unsigned other = own / 32 * 32 + threadIdx.x % 32;
    return warp_sum(other < own ? level(number)[other].await() : T());
  }
  // The last tile of a group posts for the group too. For a whole warp.
  __device__ void post(unsigned tile, T sum) const {
    for (int number = 0;; ++number) {
      const unsigned own = tile >> 5 * number;
      if (threadIdx.x % 32 == 0) level(number)[own].post(sum);
      if (own % 32 != 31) return;
      sum += before(tile, number);
    }
  }
};

// A tile is `rows` packs for each thread of `warps` warps, of which there are at least 2.
template <int warp_count, int row_count>
struct TileShape {
  static constexpr int warps = warp_count;
  static constexpr int rows = row_count;
  static constexpr int most_warps = warp_count;
  static constexpr int most_rows = row_count;
};

template <bool inclusive, class Shape, class T>
__device__ __forceinline__ void scan_tile(Shape shape, const T* input, T* output, size_t count,
                                          Word* workspace) {
  constexpr int most_levels = 7;
  constexpr int row_size = 32 * Pack<T>::size;
  __shared__ unsigned ticket;
  __shared__ T of_warp[32];
  __shared__ T of_level[most_levels];
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;

  // Tiles are given out in order, so a block waits only for blocks that have started.
  if (threadIdx.x == 0) ticket = unsigned(atomicAdd(workspace, 1));
  __syncthreads();
  const unsigned tile = ticket;
  const int tile_size = shape.warps * shape.rows * row_size;
  const size_t first = size_t(tile) * tile_size;
  const int size = int(min(count - first, size_t(tile_size)));
  const int own = warp * shape.rows * row_size + lane * Pack<T>::size;
  input += first + own;
  output += first + own;

  Pack<T> packs[Shape::most_rows];
  if (size == tile_size && is_pack_aligned(input)) {
#pragma unroll
    for (int row = 0; row < shape.rows; ++row) packs[row] = load_pack(input + row * row_size);
  } else {
#pragma unroll
    for (int row = 0; row < shape.rows; ++row)
      packs[row] = load_items(input + row * row_size, size - own - row * row_size);
  }

  if (prefetch_pays && first + prefetch_distance / sizeof(T) + tile_size <= count) {
    const char* ahead = reinterpret_cast<const char*>(input - own) + prefetch_distance;
#pragma unroll
    for (int row = 0; row < shape.rows; row += 8) {  // A thread's line is 8 packs.
      const int line = row / 8 * 32 * shape.warps + threadIdx.x;
      if (shape.rows % 8 == 0 || line < 4 * shape.rows * shape.warps)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(ahead + 128 * line));
    }
  }

  T warp_total{};
#pragma unroll
  for (int row = 0; row < shape.rows; ++row) {
    T in_pack{};
    for (T& item : packs[row].items) {
      const T earlier = in_pack;
      in_pack += item;
      item = inclusive ? in_pack : earlier;
    }
    const T through_lane = warp_scan(in_pack);
    const T below = __shfl_up_sync(all_lanes, through_lane, 1);
    const T start = lane > 0 ? warp_total + below : warp_total;
    for (T& item : packs[row].items) item += start;
    warp_total += __shfl_sync(all_lanes, through_lane, 31);
  }
  if (lane == 0) of_warp[warp] = warp_total;
  __syncthreads();

  const Board<T> board{reinterpret_cast<Entry<T>*>(workspace + 32)};
  const int levels = (36 - __clz(tile)) / 5;
  T prefix = warp_sum(lane < warp ? of_warp[lane] : T());
  if (warp == 0) {
    board.post(tile, warp_sum(lane < shape.warps ? of_warp[lane] : T()));
  } else {
    for (int level = warp - 1; level < levels; level += shape.warps - 1) {
      const T before = board.before(tile, level);
      if (lane == 0) of_level[level] = before;
    }
  }
  __syncthreads();
#pragma unroll 1
  for (int level = 0; level < levels; ++level) prefix += of_level[level];

#pragma unroll
  for (int row = 0; row < shape.rows; ++row) {
    for (T& item : packs[row].items) item += prefix;
  }
  if (size == tile_size && is_pack_aligned(output)) {
#pragma unroll
    for (int row = 0; row < shape.rows; ++row) store_pack(output + row * row_size, packs[row]);
  } else {
    // A row goes through shared memory, so that neighbouring lanes store neighbouring items. The
    // next row takes the other buffer, which saves a barrier.
    __shared__ Pack<T> staged[2][Shape::most_warps][32];
    const int left = size - own + lane * (Pack<T>::size - 1);
    output -= lane * (Pack<T>::size - 1);
#pragma unroll
    for (int row = 0; row < shape.rows; ++row) {
      Pack<T>* stage = staged[row % 2][warp];
      stage[lane] = packs[row];
      __syncwarp();
#pragma unroll
      for (int i = 0; i < row_size; i += 32) {
        const int place = row * row_size + i;
        if (place < left) output[place] = reinterpret_cast<const T*>(stage)[i + lane];
      }
    }
  }
}

// The grid has a block for each tile. `output` may be `input`. `workspace` is zeros: 32 words, and
// then the board.
template <class T, bool inclusive, int warps, int rows, int resident_blocks>
__global__ void __launch_bounds__(32 * warps, resident_blocks)
    scan(const T* input, T* output, size_t count, Word* workspace) {
  scan_tile<inclusive>(TileShape<warps, rows>(), input, output, count, workspace);
}
