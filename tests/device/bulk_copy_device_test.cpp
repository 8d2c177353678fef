#include <cmath>

#include "support/hopper.hpp"

TEST_CASE("TMA copies the box that a map describes") {
  const auto engine = test::hopper();
  const auto load = engine.kernel({"k.cu", R"(#include <cuda.h>
__global__ void k(const __grid_constant__ CUtensorMap map, int x, int y, float* out) {
  __shared__ alignas(1024) float tile[256];
  __shared__ unsigned long long barrier;
  const unsigned to = __cvta_generic_to_shared(tile), done = __cvta_generic_to_shared(&barrier);
  asm volatile("{ .reg .pred p; mbarrier.init.shared.b64 [%1], 1; fence.proxy.async;"
               "mbarrier.arrive.expect_tx.shared.b64 _, [%1], 1024;"
               "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2, {%3, %4}], [%1];"
               "again: mbarrier.try_wait.parity.shared.b64 p, [%1], 0; @!p bra again; }"
               :: "r"(to), "r"(done), "l"(&map), "r"(x), "r"(y) : "memory");
  for (int i = 0; i < 256; ++i) out[i] = tile[i];
})"},
                                  "k");
  // 40 x 30 in rows of 44. The map alone keeps it alive.
  const auto map =
      engine.tensor_map(engine.upload(test::tabulate(44 * 30, [](int i) { return float(i); })),
                        {.sizes = {40, 30},
                         .strides = {44},
                         .box = {32, 16},
                         .steps = {1, 2},
                         .swizzle = cukiln::Swizzle::bytes_128,
                         .l2_promotion_bytes = 128,
                         .nan_fill = true});
  engine.release_memory();
  const auto out = engine.zeros<float>(256);
  load({.grid = 1, .block = 1}, map, 12, 20, out);
  auto tile = out.download();
  for (auto& value : tile) value = std::isnan(value) ? -1 : value;
  CHECK(tile == test::tabulate(256, [](int i) {
          const int column = 12 + (i % 32 ^ i / 32 * 4);
          const int row = 20 + i / 32 * 2;
          return column < 40 && row < 30 ? float(44 * row + column) : -1;
        }));
}

TEST_CASE("libcu++ copies in bulk, through several phases of a barrier") {
  const auto engine = test::hopper();
  const auto kernel = engine.kernel({"k.cu", R"(#include <cooperative_groups.h>
#include <cuda/barrier>
__global__ void k(const int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  __shared__ alignas(8) char room[sizeof(cuda::barrier<cuda::thread_scope_block>)];
  auto& barrier = *(cuda::barrier<cuda::thread_scope_block>*)room;
  if (threadIdx.x == 0) init(&barrier, 64);
  __syncthreads();
  for (int round = 0; round < 4; ++round) {
    cuda::memcpy_async(cooperative_groups::this_thread_block(), tile, in + 64 * round, cuda::aligned_size_t<16>(256), barrier);
    barrier.arrive_and_wait();
    out[threadIdx.x] += tile[63 - threadIdx.x];
    __syncthreads();
  }
})"},
                                    "k");
  const auto out = engine.zeros<int>(64);
  kernel({.grid = 1, .block = 64}, engine.upload(test::tabulate(256, [](int i) { return i; })),
         out);
  CHECK(out.download() == test::tabulate(64, [](int i) { return 4 * (63 - i) + 6 * 64; }));
}

TEST_CASE("a kernel changes a tensor map, and copies by it") {
  const auto engine = test::hopper();
  const auto kernel = engine.kernel({"k.cu", R"(
__global__ void k(const __grid_constant__ CUtensorMap given, void* room, const int* other, int* out) {
  __shared__ alignas(128) int map[32], tile[8];
  __shared__ Barrier done;
  const int t = threadIdx.x;
  map[t] = ((const int*)&given)[t];
  __syncwarp();
  if (t == 0) {
    asm volatile("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;"
                 "tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 0, 7;"
                 "tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%0], 0, 32;"
                 "tensormap.replace.tile.box_dim.shared::cta.b1024.b32 [%0], 1, 2;" :: "r"(at(map)), "l"(other) : "memory");
  }
  __syncwarp();
  asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
               "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" :: "l"(room), "r"(at(map)) : "memory");
  if (t != 0) return;
  start(done), fence_proxy(), expect(done, 32);
  load(tile, *(const CUtensorMap*)room, 4, 1, done);
  await(done);
  for (int i = 0; i < 8; ++i) out[i] = tile[i];
})"},
                                    "k", test::with_hopper_helpers());
  const auto out = engine.zeros<int>(8);
  kernel({.grid = 1, .block = 32},
         engine.tensor_map(engine.zeros<int>(64), {.sizes = {16, 4}, .box = {4, 1}}),
         engine.zeros<int>(32), engine.upload(test::tabulate(32, [](int i) { return i; })), out);
  CHECK(out.download() == std::vector{12, 13, 14, 0, 20, 21, 22, 0});
}
