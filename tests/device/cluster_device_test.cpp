#include "support/hopper.hpp"

namespace {

std::vector<int> run_in_cluster(const std::string& text, const cukiln::Launch& launch,
                                std::size_t count) {
  test::hopper();
  return test::run_kernel<int>(text, launch, count, test::with_hopper_helpers());
}

}  // namespace

TEST_CASE("a block knows its place in its cluster") {
  const auto places = run_in_cluster(R"(__global__ void k(int* out) {
    out[blockIdx.y * 8 + blockIdx.x] = __clusterRelativeBlockRank() + 10 * __clusterRelativeBlockIdx().y +
        100 * __clusterIdx().x + 1000 * __clusterIdx().y + 10000 * __clusterGridDimInClusters().y +
        100000 * __clusterDim().x + 1000000 * __clusterDimIsSpecified(); })",
                                     {.grid = {8, 6}, .block = 1, .cluster = {4, 2}}, 48);
  CHECK(places == test::tabulate(48, [](int i) {
          const int x = i % 8;
          const int y = i / 8;
          return x % 4 + y % 2 * 4 + 10 * (y % 2) + 100 * (x / 4) + 1000 * (y / 2) + 1'430'000;
        }));
}

TEST_CASE("one move reads all three axes of a special register") {
  const auto places = run_in_cluster(R"(__global__ void k(int* out) {
    int x, y, z, threads, rest;
    asm("mov.v4.u32 {%0, %1, %2, _}, %%clusterid;" : "=r"(x), "=r"(y), "=r"(z));
    asm("mov.v4.u32 {_, %0, _, %1}, %%ntid;" : "=r"(threads), "=r"(rest));
    if (threadIdx.y == 0) out[(blockIdx.z * 2 + blockIdx.y) * 4 + blockIdx.x] = x + 10 * y + 100 * z + 1000 * threads + 10000 * rest; })",
                                     {.grid = {4, 2, 3}, .block = {1, 5}, .cluster = 2}, 24);
  CHECK(places ==
        test::tabulate(24, [](int i) { return i % 4 / 2 + i / 4 % 2 * 10 + i / 8 * 100 + 5000; }));
}

TEST_CASE("blocks read, write and update each other's shared memory") {
  const auto sums = run_in_cluster(R"(#include <cooperative_groups.h>
__global__ void __cluster_dims__(4) k(int* out) {
  __shared__ int own[64], given[64], total;
  const auto cluster = cooperative_groups::this_cluster();
  const int t = threadIdx.x, rank = cluster.block_rank();
  own[t] = 100 * blockIdx.x + t;
  if (t == 0) total = 0;
  cluster.sync();
  const int* next = cluster.map_shared_rank(own, (rank + 1) % 4);
  cluster.map_shared_rank(given, (rank + 2) % 4)[t] = next[63 - t] + __isShared(next) - cluster.query_shared_rank(next);
  atomicAdd(cluster.map_shared_rank(&total, t % 4), rank);
  cluster.sync();
  out[blockIdx.x * 64 + t] = given[t] + 10000 * total;
})",
                                   {.grid = 8, .block = 64}, 512);
  CHECK(sums == test::tabulate(512, [](int i) {
          const int source = (i / 64 + 3) % 4;
          return 100 * (i / 256 * 4 + source) + 63 - i % 64 - source + 10'000 * 16 * 6;
        }));
}

TEST_CASE("a cluster's barrier does not wait for threads that have exited") {
  CHECK(run_in_cluster(R"(__global__ void k(int* out) {
    if (threadIdx.x >= 32 || blockIdx.x == 2) return;
    if (threadIdx.x == 0) out[blockIdx.x] = blockIdx.x + 1;
    sync_cluster();
    if (threadIdx.x == 1) out[4 + blockIdx.x] = out[(blockIdx.x + 1) % 4]; })",
                       {.grid = 4, .block = 96, .cluster = 4},
                       8) == std::vector{1, 2, 0, 4, 2, 0, 0, 1});
}

TEST_CASE("a multicast, a copy between blocks and asynchronous stores all signal an mbarrier") {
  const auto engine = test::hopper();
  const auto kernel = engine.kernel({"k.cu", R"(__global__ void k(const int* in, int* out) {
  __shared__ alignas(16) int cast[8], own[4], copied[4], stored[2];
  __shared__ Barrier done;
  const int rank = blockIdx.x, other = 1 - rank;
  start(done);
  for (int i = 0; i < 4; ++i) own[i] = 10 * rank + i, stored[i / 2] = 5;
  fence_proxy();
  sync_cluster();
  expect(done, 32 + 16 + 4 + 4);
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 16, [%2], %3;"
               :: "r"(at(cast + 4 * rank)), "l"(in + 4 * rank), "r"(at(&done)), "h"(short(3)) : "memory");
  asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 16, [%2];"
               "st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%3], %4, [%2];"
               "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%3+4], %4, [%2];"
               :: "r"(in_block(copied, other)), "r"(at(own)), "r"(in_block(&done, other)), "r"(in_block(stored, other)), "r"(70 + rank) : "memory");
  await(done);
  for (int i = 0; i < 14; ++i) out[14 * rank + i] = i < 8 ? cast[i] : i < 12 ? copied[i - 8] : stored[i - 12];
  sync_cluster();
})"},
                                    "k", test::with_hopper_helpers());
  const auto out = engine.zeros<int>(28);
  kernel({.grid = 2, .block = 1, .cluster = 2}, engine.upload(std::vector{1, 2, 3, 4, 5, 6, 7, 8}),
         out);
  CHECK(out.download() == std::vector{1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 71, 76,
                                      1, 2, 3, 4, 5, 6, 7, 8, 0,  1,  2,  3,  70, 75});
}
