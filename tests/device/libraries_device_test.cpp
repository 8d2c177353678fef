#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/kernels.hpp"

TEST_CASE("CUB's block and warp primitives give what the standard algorithms give") {
  constexpr int count = 512;
  const auto out = test::run_kernel<int>(R"(#include <cub/block/block_histogram.cuh>
    #include <cub/block/block_load.cuh>
    #include <cub/block/block_merge_sort.cuh>
    #include <cub/block/block_radix_sort.cuh>
    #include <cub/block/block_reduce.cuh>
    #include <cub/block/block_scan.cuh>
    #include <cub/block/block_store.cuh>
    #include <cub/warp/warp_reduce.cuh>
    #include <cub/warp/warp_scan.cuh>
    using namespace cub;
    struct Greater { __device__ bool operator()(int a, int b) const { return a > b; } };
    #define WITH(...) __syncthreads(); using P = __VA_ARGS__; __shared__ P::TempStorage storage
    __global__ void k(int* out) {
      int t = threadIdx.x, keys[4], v[4];
      out += blockIdx.x * 512 * 6;
      for (int i = t; i < 512; i += 128) out[i] = i * 7919 % 1013 - 300;
      { WITH(BlockLoad<int, 128, 4, BLOCK_LOAD_WARP_TRANSPOSE>); P(storage).Load(out, keys); }
      { WITH(BlockScan<int, 128>); P(storage).InclusiveSum(keys, v); StoreDirectBlocked(t, out + 512, v); }
      { WITH(BlockScan<int, 128, BLOCK_SCAN_WARP_SCANS>); P(storage).ExclusiveSum(keys, v); StoreDirectBlocked(t, out + 1024, v); }
      { WITH(BlockReduce<int, 128>); int sum = P(storage).Sum(keys); if (t == 0) out[2560] = sum; }
      { WITH(BlockReduce<int, 128, BLOCK_REDUCE_RAKING>); int sum = P(storage).Sum(keys); if (t == 0) out[2561] = sum; }
      { WITH(WarpReduce<double>); if (t < 32) { double sum = P(storage).Sum(t, 20); if (t == 0) out[2562] = sum; } }
      { WITH(WarpScan<int, 7>); if (t < 7) P(storage).InclusiveSum(t, out[2563 + t]); }
      { WITH(BlockHistogram<int, 128, 4, 8>); for (int i = 0; i < 4; ++i) v[i] = keys[i] & 7; P(storage).Histogram(v, out + 2570); }
      { WITH(BlockRadixSort<int, 128, 4>); P(storage).Sort(keys); }
      { WITH(BlockStore<int, 128, 4, BLOCK_STORE_TRANSPOSE>); P(storage).Store(out + 1536, keys); }
      { WITH(BlockMergeSort<int, 128, 4>); P(storage).Sort(keys, Greater()); StoreDirectBlocked(t, out + 2048, keys); }
    })",
                                         {.grid = 2, .block = 128}, 2 * 6 * count);
  const auto part = [&out](int index, int size = 512) {
    const auto first = out.begin() + (6 + index) * count;
    return std::vector(first, first + size);
  };
  auto keys = test::tabulate(count, [](int i) { return i * 7919 % 1013 - 300; });
  std::vector<int> sums(count);
  std::inclusive_scan(keys.begin(), keys.end(), sums.begin());
  CHECK(part(1) == sums);
  std::vector<int> rest{sums.back(), sums.back(), 190, 0, 1, 3, 6, 10, 15, 21};
  rest.resize(18);
  for (const int key : keys) ++rest[10 + (key & 7)];
  CHECK(part(5, 18) == rest);
  std::exclusive_scan(keys.begin(), keys.end(), sums.begin(), 0);
  CHECK(part(2) == sums);
  std::sort(keys.begin(), keys.end());
  CHECK(part(3) == keys);
  CHECK(part(4) == std::vector(keys.rbegin(), keys.rend()));
}

TEST_CASE("cooperative groups tile, reduce, scan, partition, copy and synchronize the grid") {
  const auto out = test::run_kernel<int>(R"(#include <cooperative_groups.h>
    #include <cooperative_groups/memcpy_async.h>
    #include <cooperative_groups/reduce.h>
    #include <cooperative_groups/scan.h>
    #include <cuda/barrier>
    namespace cg = cooperative_groups;
    __global__ void k(int* out) {
      __shared__ cg::block_tile_memory<128> scratch;
      __shared__ alignas(16) int tile[128], again[128];
      #pragma nv_diag_suppress static_var_with_dynamic_init
      __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
      auto block = cg::this_thread_block(scratch);
      int t = block.thread_rank(), i = cg::this_grid().thread_rank();
      if (t == 0) init(&barrier, 128);
      out[i] = i;
      cg::this_grid().sync();
      const int* next = out + (blockIdx.x + 1) % 3 * 128;
      cg::memcpy_async(block, tile, next, sizeof(tile));
      cg::wait(block);
      cuda::memcpy_async(block, again, next, cuda::aligned_size_t<8>(sizeof(again)), barrier);
      barrier.arrive_and_wait();
      out[384 + i] = tile[127 - t] + 1000 * again[t];
      out[768 + i] = cg::reduce(cg::tiled_partition<64>(block), t, cg::plus<int>());
      out[1152 + i] = cg::inclusive_scan(cg::tiled_partition<8>(block), 1);
      auto alike = cg::labeled_partition(cg::tiled_partition<32>(block), t % 4);
      out[1536 + i] = cg::reduce(alike, t, cg::greater<int>());
    })",
                                         {.grid = 3, .block = 128, .cooperative = true}, 1920);
  CHECK(out == test::tabulate(1920, [](int at) {
          const int t = at % 128;
          const int next = (at / 128 + 1) % 3 * 128;
          return std::array{at, next + 127 - t + 1000 * (next + t), t < 64 ? 2016 : 6112, t % 8 + 1,
                            t / 32 * 32 + 28 + t % 4}[at / 384];
        }));
}

TEST_CASE("the math library is within its documented error of the host's") {
  struct Row {
    const char* name;
    long double (*exact)(long double);
    double ulps;  // The programming guide's bound for float or double, whichever is larger.
  };
  const std::vector<Row> rows{{"sin", sinl, 2},     {"cos", cosl, 2},     {"tan", tanl, 4},
                              {"exp", expl, 2},     {"log", logl, 1},     {"log1p", log1pl, 1},
                              {"cbrt", cbrtl, 1},   {"atan", atanl, 2},   {"tanh", tanhl, 2},
                              {"asinh", asinhl, 3}, {"erf", erfl, 2},     {"erfc", erfcl, 5},
                              {"sqrt", sqrtl, 0},   {"expm1", expm1l, 1}, {"tgamma", tgammal, 10}};
  std::string text =
      "template <class T> __global__ void k(const T* x, T* y) { int i = threadIdx.x;";
  for (const auto& row : rows) text += std::string("y[i] = ") + row.name + "(x[i]); y += 200;";
  const auto engine = test::device();
  const auto module = engine.module({"k.cu", text + "}"}, {.kernels = {"k<float>", "k<double>"}});
  const auto check = [&]<class T>(const char* kernel, T base) {
    // From tiny to so large that a sine needs the slow reduction.
    const auto x = test::tabulate(200, [base](int i) { return std::pow(base, T(i - 80)); });
    const auto out = engine.zeros<T>(200 * rows.size());
    module.kernel(kernel)({.grid = 1, .block = 200}, engine.upload(x), out);
    const auto y = out.download();
    for (std::size_t i = 0; i < y.size(); ++i) {
      const auto& row = rows[i / 200];
      const auto exact = static_cast<T>(row.exact(x[i % 200]));
      const T ulp = std::nextafter(std::abs(exact), T(INFINITY)) - std::abs(exact);
      INFO(std::string(row.name), "(", x[i % 200], ") in ", std::string(kernel));
      CHECK((y[i] == exact || std::abs(y[i] - exact) <= row.ulps * ulp));
    }
  };
  check("k<float>", 1.17F);
  check("k<double>", 1.23);
}

TEST_CASE("half and bfloat16 arithmetic rounds as its format does") {
  const auto out = test::run_kernel<float>(R"(#include <cuda_bf16.h>
    #include <cuda_fp16.h>
    __global__ void k(float* out) {
      float zero = out[0];
      __half2 h = __floats2half2_rn(2048 + zero, 0.5f) + __float2half2_rn(3);
      out[0] = __low2float(h);
      out[1] = __high2float(h);
      out[2] = __float2bfloat16(256 + zero) + __float2bfloat16(1);
      out[3] = hsqrt(__float2half(9 + zero)) / __float2half(4);
      out[4] = __bfloat162char_rz(__float2bfloat16(zero - 300)) + __hisnan(__float2bfloat16(zero / zero));
    })",
                                           cukiln::threads(1), 5);
  CHECK(out == std::vector<float>{2052, 3.5, 256, 0.75, -127});
}

TEST_CASE("cuRAND's Philox gives the published vector, included or linked") {
  for (const std::string declarations :
       {"#include <curand_kernel.h>\n",
        "struct curandStatePhilox4_32_10 { uint4 state[4]; };\n"
        "__device__ void curand_init(unsigned long long, unsigned long long, unsigned long long, "
        "curandStatePhilox4_32_10*);\n__device__ unsigned curand(curandStatePhilox4_32_10*);\n"}) {
    const auto out = test::run_kernel<unsigned>(declarations + R"(__global__ void k(unsigned* out) {
        curandStatePhilox4_32_10 state;
        curand_init(0, 0, 0, &state);
        for (int i = 0; i < 4; ++i) out[i] = curand(&state);
      })",
                                                cukiln::threads(1), 4);
    // Random123's known answer for a counter and a key of zeros.
    CHECK(out == std::vector<unsigned>{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8});
  }
}

TEST_CASE("a tile of several warps waits for all of them") {
  const auto out = test::run_kernel<int>(R"(#include <cooperative_groups.h>
    __global__ void k(int* out) {
      namespace cg = cooperative_groups;
      __shared__ int s[256];
      const auto tile = cg::tiled_partition<128>(cg::this_thread_block());
      s[threadIdx.x] = threadIdx.x;
      tile.sync();
      out[threadIdx.x] = s[threadIdx.x ^ 127];
    })",
                                         {.grid = 1, .block = 256}, 256);
  CHECK(out == test::tabulate(256, [](int i) { return i ^ 127; }));
}
