// C = A * transpose(B) in bf16 for sm_90, added up in float. A is M x K, B is N x K and C is M x N,
// each row by row.
//
// The host defines the shape (SIZE_M, SIZE_N, SIZE_K), a block's tile of C (TILE_M, TILE_N), the
// blocks of a cluster (CLUSTER_M, CLUSTER_N), the depth of the pipeline (STAGES) and the columns
// that are stored at once (STORE_N). TMA pads what is outside a matrix with zeros, so a tile need
// not divide it.
//
// A block stays on its multiprocessor and takes one tile after another. Its first warpgroup loads
// slices of A and B into a ring of stages. Each other warpgroup multiplies 64 rows. The blocks of a
// cluster have neighbouring tiles, so each loads a part of a slice that they share, for all of
// them.
#include <cuda.h>

#include "hopper.cuh"
#include "wgmma.cuh"

constexpr int tile_k = 64;  // 128 bytes, the width of the swizzle.
constexpr int slices = (SIZE_K + tile_k - 1) / tile_k;
constexpr int multipliers = TILE_M / 64;
constexpr int cluster_size = CLUSTER_M * CLUSTER_N;
constexpr int groups_m = (SIZE_M + TILE_M * CLUSTER_M - 1) / (TILE_M * CLUSTER_M);
constexpr int groups_n = (SIZE_N + TILE_N * CLUSTER_N - 1) / (TILE_N * CLUSTER_N);

using Row = unsigned char[2 * tile_k];

struct alignas(1024) Stage {
  Row a[TILE_M];
  Row b[TILE_N];
};

struct Shared {
  Stage stages[STAGES];
  unsigned char results[4 * multipliers][2][16 * 2 * STORE_N];  // Two for each warp.
  Barrier full[STAGES];
  Barrier empty[STAGES];
};

// A place in the ring, and the parity of the laps that have been made.
struct Cursor {
  int stage = 0;
  int lap = 0;

  __device__ void advance() {
    if (++stage < STAGES) return;
    stage = 0;
    lap ^= 1;
  }
};

// Clusters that run at once cover a few rows of tiles together, so that they share L2.
template <class Work>
__device__ __forceinline__ void with_tile(int group, const Work& work) {
  constexpr int band = groups_m < 8 ? groups_m : 8;
  const int rank = blockIdx.x % cluster_size;
  const int top = group / (band * groups_n) * band;
  const int height = groups_m % band == 0 ? band : min(band, groups_m - top);
  const int within = group % (band * groups_n);
  work(((top + within % height) * CLUSTER_M + rank % CLUSTER_M) * TILE_M,
       (within / height * CLUSTER_N + rank / CLUSTER_M) * TILE_N);
}

template <class Work>
__device__ __forceinline__ void for_each_tile(const Work& work) {
  for (int group = blockIdx.x / cluster_size; group < groups_m * groups_n;
       group += gridDim.x / cluster_size)
    with_tile(group, work);
}

// Starts on the first slices of B while the cluster and the grid before it get ready.
__device__ __forceinline__ void prefetch_first_tile(const CUtensorMap& b) {
  with_tile(blockIdx.x / cluster_size, [&](int, int column) {
    for (int slice = 0; slice < min(STAGES, slices); ++slice)
      prefetch_box(b, slice * tile_k, column + blockIdx.x % CLUSTER_M * (TILE_N / CLUSTER_M));
  });
}

// For one thread.
__device__ __forceinline__ void load_tiles(Shared& shared, const CUtensorMap& a,
                                           const CUtensorMap& b) {
  const int rank_m = blockIdx.x % CLUSTER_M;
  const int rank_n = blockIdx.x % cluster_size / CLUSTER_M;
  const int first_a = rank_n * (TILE_M / CLUSTER_N);
  const int first_b = rank_m * (TILE_N / CLUSTER_M);
  constexpr unsigned column_of_blocks = (1 << CLUSTER_M) - 1;
  constexpr unsigned row_of_blocks = ((1 << cluster_size) - 1) / column_of_blocks;
  // A matrix that is read once should not push the other out of L2.
  const auto policy_a = groups_n == 1 ? evict_first() : evict_normal();
  const auto policy_b = groups_m == 1 ? evict_first() : evict_normal();
  Cursor at;
  for_each_tile([&](int row, int column) {
    for (int slice = 0; slice < slices; ++slice, at.advance()) {
      auto& stage = shared.stages[at.stage];
      auto& full = shared.full[at.stage];
      shared.empty[at.stage].wait(at.lap ^ 1);
      full.arrive_expecting(sizeof(Stage));
      load_box<(CLUSTER_M > 1)>(stage.b + first_b, b, slice * tile_k, column + first_b, full,
                                column_of_blocks << rank_n * CLUSTER_M, policy_b);
      load_box<(CLUSTER_N > 1)>(stage.a + first_a, a, slice * tile_k, row + first_a, full,
                                row_of_blocks << rank_m, policy_a);
    }
  });
}

// For a warp, which has 16 rows. One buffer is filled while TMA reads the other.
__device__ __forceinline__ void store_rows(Shared& shared, const CUtensorMap& c,
                                           const float (&sums)[TILE_N / 2], int row, int column,
                                           int& buffer) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int first = 0; first < TILE_N; first += STORE_N, buffer ^= 1) {
    auto* results = shared.results[threadIdx.x / 32 - 4][buffer];
    if (lane == 0) wait_until_stores_have_read<1>();
    __syncwarp();
#pragma unroll
    for (int i = 0; i < STORE_N / 8; ++i) {
      const int place = STORE_N == 64 ? i ^ lane % 8 : i;  // The swizzle.
      store_matrices(results + lane % 16 * 2 * STORE_N + 16 * place, sums + first / 2 + 4 * i);
    }
    fence_before_tma();
    __syncwarp();
    if (lane == 0) store_box(c, column + first, row, results);
  }
}

// For a warpgroup.
__device__ __forceinline__ void multiply_tiles(Shared& shared, const CUtensorMap& c) {
  const int thread = threadIdx.x - 128;
  const auto release = [&](int stage) {
    if (thread % 128 < cluster_size) shared.empty[stage].arrive_in_block(thread % 128);
  };
  Cursor at;
  int buffer = 0;
  for_each_tile([&](int row, int column) {
    float sums[TILE_N / 2];
    int previous = 0;
    for (int slice = 0; slice < slices; ++slice, at.advance()) {
      const auto a = describe_matrix(shared.stages[at.stage].a + thread / 128 * 64);
      const auto b = describe_matrix(shared.stages[at.stage].b);
      shared.full[at.stage].wait(at.lap);
      begin_products();
#pragma unroll
      for (int step = 0; step < tile_k / 16; ++step)
        wgmma(sums, a + 2 * step, b + 2 * step, slice > 0 || step > 0);
      commit_products();
      wait_for_products<1>();
      if (slice > 0) release(previous);
      previous = at.stage;
    }
    wait_for_products<0>();
    release(previous);
    for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");  // Read after the wait.
    store_rows(shared, c, sums, row + thread / 32 * 16, column, buffer);
  });
  if (thread % 32 == 0) wait_until_stores_have_read<0>();
}

// It takes sizeof(Shared) + 1024 bytes of shared memory, and may be launched as `dependent`.
__global__ void __launch_bounds__(128 * (1 + multipliers), 1)
    gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
         const __grid_constant__ CUtensorMap c) {
  extern __shared__ unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared*>(memory + -shared_address(memory) % 1024);
  if (threadIdx.x < STAGES) {
    shared.full[threadIdx.x].init(1);
    shared.empty[threadIdx.x].init(multipliers * cluster_size);
    fence_barrier_init();
  }
  if (threadIdx.x == 32) prefetch_first_tile(b);
  if (threadIdx.x == 64) prefetch(a), prefetch(c);
  sync_cluster();
  let_next_grid_start();

  if (threadIdx.x < 128) {
    if (TILE_N > 192) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    wait_for_previous_grid();  // All else waits for these loads.
    if (threadIdx.x == 0) load_tiles(shared, a, b);
    __syncwarp();
  } else {
    if (TILE_N > 192) asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    multiply_tiles(shared, c);
  }
  if (cluster_size > 1) sync_cluster();  // Other blocks may still signal this one's barriers.
}
