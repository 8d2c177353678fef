// The instructions of sm_90 that gemm.cu needs.
#pragma once

#include <cuda.h>

using Word = unsigned long long;

__device__ inline unsigned shared_address(const void* pointer) {
  return unsigned(__cvta_generic_to_shared(pointer));
}

// Barriers and the order of grids

// A phase ends when all have arrived, and the bytes that they expect have been copied.
struct Barrier {
  Word state;

  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals));
  }
  __device__ void arrive_expecting(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)),
                 "r"(bytes)
                 : "memory");
  }
  // At this barrier's twin in a block of the cluster.
  __device__ void arrive_in_block(int rank) {
    asm volatile(
        "{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1;"
        "mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(shared_address(this)),
        "r"(rank)
        : "memory");
  }
  __device__ void wait(int parity) {
    for (unsigned done = 0; done == 0;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
          : "=r"(done)
          : "r"(shared_address(this)), "r"(parity)
          : "memory");
    }
  }
};

__device__ inline void fence_barrier_init() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ inline void sync_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

__device__ inline void let_next_grid_start() {
  asm volatile("griddepcontrol.launch_dependents;");
}

__device__ inline void wait_for_previous_grid() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}

// TMA

__device__ inline Word evict_first() {
  Word policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  return policy;
}

__device__ inline Word evict_normal() {
  Word policy;
  asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy));
  return policy;
}

__device__ inline void prefetch(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// Into L2. That is safe at any time, as later writes go there too.
__device__ inline void prefetch_box(const CUtensorMap& map, int x, int y) {
  asm volatile("cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {%1, %2}];" ::"l"(&map), "r"(x),
               "r"(y)
               : "memory");
}

// With `multicast`, the box goes to the same place in each block that has a bit in `blocks`.
template <bool multicast>
__device__ void load_box(void* to, const CUtensorMap& map, int x, int y, Barrier& barrier,
                         unsigned short blocks, Word policy) {
  if constexpr (multicast) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster.L2::cache_hint [%0], [%1, {%2, %3}], [%4], %5, %6;" ::"r"(
            shared_address(to)),
        "l"(&map), "r"(x), "r"(y), "r"(shared_address(&barrier)), "h"(blocks), "l"(policy)
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".L2::cache_hint [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
        "l"(&map), "r"(x), "r"(y), "r"(shared_address(&barrier)), "l"(policy)
        : "memory");
  }
}

// Between a thread's writes to shared memory and TMA's reading them.
__device__ inline void fence_before_tma() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ inline void store_box(const CUtensorMap& map, int x, int y, const void* from) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
      "cp.async.bulk.commit_group;" ::"l"(&map),
      "r"(x), "r"(y), "r"(shared_address(from))
      : "memory");
}

template <int but_last>
__device__ void wait_until_stores_have_read() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(but_last) : "memory");
}

// Tensor cores

// Rows of 128 bytes, swizzled in groups of 8. Adding 1 moves it by 16 bytes.
__device__ inline Word describe_matrix(const void* rows) {
  return Word{1} << 62 | Word{1024 / 16} << 32 | Word{1} << 16 |
         shared_address(rows) % (1 << 18) / 16;
}

__device__ inline void begin_products() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int but_last>
__device__ void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(but_last) : "memory");
}

// A warp rounds 16 x 8 of wgmma's sums to bf16. Its first 16 lanes say where the rows go.
__device__ inline void store_matrices(void* row, const float* sums) {
  asm volatile(
      "{ .reg .b32 top, bottom;"
      "cvt.rn.bf16x2.f32 top, %2, %1; cvt.rn.bf16x2.f32 bottom, %4, %3;"
      "stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {top, bottom}; }" ::"r"(shared_address(row)),
      "f"(sums[0]), "f"(sums[1]), "f"(sums[2]), "f"(sums[3])
      : "memory");
}
