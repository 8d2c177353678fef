#pragma once

#include "support/kernels.hpp"

namespace test {

/// The chosen device, if it has TMA, wgmma and clusters.
inline cukiln::Engine hopper() {
  const auto engine = device();
  if (engine.device().architecture != "sm_90") skip("it needs sm_90");
  return engine;
}

/// A header, hopper.cuh, of helpers for kernels. `product` adds A * B of 64 x 16 and 16 x 8 halves,
/// which lie in shared memory without a swizzle.
inline const std::string hopper_helpers = R"(#include <cuda.h>
using Barrier = unsigned long long;
__device__ unsigned at(const void* p) { return __cvta_generic_to_shared(p); }
__device__ unsigned in_block(const void* p, int rank) {
  unsigned mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(at(p)), "r"(rank));
  return mapped;
}
__device__ void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }
__device__ void fence_proxy() { asm volatile("fence.proxy.async;" ::: "memory"); }
__device__ void start(Barrier& b) { asm volatile("mbarrier.init.shared.b64 [%0], 1;" :: "r"(at(&b)) : "memory"); }
__device__ void expect(Barrier& b, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" :: "r"(at(&b)), "r"(bytes) : "memory");
}
__device__ void await(Barrier& b, int parity = 0) {
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [%0], %1; @!p bra again; }"
               :: "r"(at(&b)), "r"(parity) : "memory");
}
__device__ void load(void* to, const void* from, int bytes, Barrier& b) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               :: "r"(at(to)), "l"(from), "r"(bytes), "r"(at(&b)) : "memory");
}
__device__ void load(void* to, const CUtensorMap& map, int x, int y, Barrier& b) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :: "r"(at(to)), "l"(&map), "r"(x), "r"(y), "r"(at(&b)) : "memory");
}
__device__ void store(void* to, const void* from, int bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;"
               :: "l"(to), "r"(at(from)), "r"(bytes) : "memory");
}
__device__ void await_stores() { asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); }
__device__ void product(float (&d)[4], const void* a, const void* b) {
  const unsigned long long strides = 16ULL << 32 | 8 << 16;
  asm volatile("wgmma.fence.sync.aligned;"
               "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
               "wgmma.commit_group.sync.aligned;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
               : "l"(strides | at(a) >> 4), "l"(strides | at(b) >> 4) : "memory");
}
template <int pending = 0> __device__ void await_products(float (&d)[4]) {
  asm volatile("wgmma.wait_group.sync.aligned %4;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "n"(pending) : "memory");
}
)";

inline cukiln::Options with_hopper_helpers(cukiln::Options options = {}) {
  options.headers = {{"hopper.cuh", hopper_helpers}};
  options.nvrtc_options = {"--pre-include=hopper.cuh"};
  return options;
}

}  // namespace test
