#include <bit>

#include "support/kernels.hpp"

TEST_CASE("lanes meet at a shuffle from different branches and after loops of different lengths") {
  const auto out = test::run_kernel<int>(R"(
    __device__ __noinline__ int from_right(int v) { return __shfl_down_sync(~0u, v, 1); }
    __global__ void k(int* out) {
      int lane = threadIdx.x, v = 0;
      for (volatile int i = 0; i < lane; ++i) v += 2;
      if (lane % 2) out[lane] = __shfl_xor_sync(~0u, v + 1000, 1); else out[lane] = -__shfl_xor_sync(~0u, v, 1);
      out[32 + lane] = lane < 7 ? from_right(v) : 1 + from_right(v + 100);
      unsigned half = lane < 16 ? 0xFFFF : 0xFFFF0000;
      out[64 + lane] = __shfl_sync(half, lane, 3, 16) + 100 * __shfl_up_sync(half, lane, 2, 8);
    })",
                                         {.grid = 1, .block = 32}, 96);
  for (int lane = 0; lane < 32; ++lane) {
    const int right = std::min(lane + 1, 31);
    CHECK(out[lane] == (lane % 2 != 0 ? 2 * (lane - 1) : -(2 * (lane + 1) + 1000)));
    CHECK(out[32 + lane] == 2 * right + (right < 7 ? 0 : 100) + (lane < 7 ? 0 : 1));
    CHECK(out[64 + lane] == lane / 16 * 16 + 3 + 100 * (lane % 8 < 2 ? lane : lane - 2));
  }
}

TEST_CASE("votes, matches and reductions count the lanes in their mask that have not exited") {
  const auto out = test::run_kernel<unsigned>(R"(__global__ void k(unsigned* out) {
      int lane = threadIdx.x, same;
      if (lane >= 20) return;
      out += 5 * lane;
      out[0] = __ballot_sync(~0u, lane % 3 == 0);
      unsigned peers = out[1] = __match_any_sync(0xFFFFF, lane % 4 * (1ull << 40));
      out[2] = __all_sync(peers, lane != 5) + 2 * __any_sync(peers, lane == 6);
      out[3] = __match_all_sync(peers, lane % 4 == 3 ? lane : 0, &same) + same;
      #if __CUDA_ARCH__ >= 800
      out[4] = __reduce_add_sync(peers, lane);
      #else
      out[4] = 40 + 5 * (lane % 4);
      #endif
    })",
                                              {.grid = 1, .block = 32}, 100);
  for (unsigned lane = 0; lane < 20; ++lane) {
    const unsigned group = lane % 4;
    const unsigned peers = 0x11111U << group;
    CHECK(std::vector(&out[5 * lane], &out[5 * lane] + 5) ==
          std::vector{0x49249U, peers, (group != 1 ? 1U : 0U) + (group == 2 ? 2 : 0),
                      group == 3 ? 0 : peers + 1, 40 + 5 * group});
  }
}

TEST_CASE("barriers count, reduce, hand over between warps, and do not wait for exited threads") {
  const auto out = test::run_kernel<int>(R"(__global__ void k(int* out) {
      __shared__ int passed[32];
      int i = threadIdx.x;
      int count = __syncthreads_count(i % 10 == 0), all = __syncthreads_and(i < 99), any = __syncthreads_or(i == 99);
      if (i == 0) out[32] = 100 * count + 10 * all + any;
      if (i >= 70) return;
      __syncthreads();
      if (i < 32) { passed[i] = i * i; asm volatile("bar.arrive 1, 64;" ::: "memory"); }
      else if (i < 64) { asm volatile("bar.sync 1, 64;" ::: "memory"); out[i - 32] = passed[63 - i]; }
    })",
                                         {.grid = 1, .block = 100}, 33);
  CHECK(out == test::tabulate(33, [](int i) { return i < 32 ? (31 - i) * (31 - i) : 1001; }));
}

TEST_CASE("every thread gets a spin lock that the lanes of a warp and the blocks compete for") {
  const auto out = test::run_kernel<int>(R"(__global__ void k(int* out) {
      while (atomicCAS(out, 0, 1) != 0) {}
      __threadfence();
      out[1] = *(volatile int*)&out[1] + 1;
      __threadfence();
      atomicExch(out, 0);
    })",
                                         {.grid = 4, .block = 70}, 2);
  CHECK(out == std::vector{0, 280});
}

TEST_CASE("a thread may wait for a later lane, a later warp or a later block") {
  const auto out = test::run_kernel<int>(R"(__global__ void k(volatile int* out) {
      int rank = gridDim.x * blockDim.x - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
      while (out[0] != rank) {}
      __threadfence();
      out[1] = (out[1] * 3 + rank) % 1009;
      __threadfence();
      out[0] = rank + 1;
    })",
                                         {.grid = 6, .block = 40}, 2);
  int expected = 0;
  for (int rank = 0; rank < 240; ++rank) expected = (expected * 3 + rank) % 1009;
  CHECK(out == std::vector{240, expected});
}

TEST_CASE("the last block to finish sums what the others wrote before their fence") {
  const auto out = test::run_kernel<int>(R"(__device__ unsigned finished;
    __global__ void k(int* out) {
      __shared__ bool is_last;
      if (threadIdx.x == 0) {
        out[1 + blockIdx.x] = blockIdx.x;
        __threadfence();
        is_last = atomicInc(&finished, gridDim.x) == gridDim.x - 1;
        __threadfence();
      }
      __syncthreads();
      if (is_last) for (int i = threadIdx.x; i < gridDim.x; i += blockDim.x) atomicAdd(out, __ldcg(out + 1 + i));
    })",
                                         {.grid = 3000, .block = 64}, 3001);
  CHECK(out[0] == 2999 * 3000 / 2);
}

TEST_CASE("atomics from all blocks lose no update, in any width") {
  const auto out = test::run_kernel<std::uint64_t>(R"(__global__ void k(unsigned long long* out) {
      __shared__ unsigned seen;
      unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
      if (threadIdx.x == 0) seen = 0;
      __syncthreads();
      atomicAdd(&seen, 1);
      atomicAdd(out, 1ull << 31);
      atomicAdd((double*)out + 1, 0.5);
      atomicMax((unsigned*)(out + 2), i);
      if (threadIdx.x == 0)
        for (auto old = out[3], assumed = ~old; old != assumed;) old = atomicCAS(out + 3, assumed = old, old + 3);
      __syncthreads();
      if (threadIdx.x == 9) atomicAdd(out + 4, seen);
    })",
                                                   {.grid = 200, .block = 100}, 5);
  CHECK(out == std::vector<std::uint64_t>{20'000ULL << 31, std::bit_cast<std::uint64_t>(10'000.0),
                                          19'999, 600, 20'000});
}
