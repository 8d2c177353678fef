#include <cstdio>

#include "support/command.hpp"
#include "support/kernels.hpp"

TEST_CASE("printf converts as the host's does, and returns the number of arguments") {
  test::device();
#define FORMAT_AND_ARGUMENTS                                                                       \
  "%d|%*i|%-5u|%#o|%08x|%X|%lld|%hd|%c|%s|%9s|%%|%f|%.2e|%+g|%10.3f|%a|%llu\n", -1, 5, 42, 7U, 8U, \
      255U, 0xABCU, -(1LL << 40), short{-3}, 'z', "text", "right", 0.1F, 12345.678, 1e-7, -2.5,    \
      1.5, ~0ULL
  std::array<char, 200> expected{};
  std::snprintf(expected.data(), expected.size(), FORMAT_AND_ARGUMENTS);
  const test::Scratch scratch;
  const auto file = scratch.write(
      "k.cu", "__global__ void k(int* out) { *out = printf(" TEXT_OF(FORMAT_AND_ARGUMENTS) "); }");
  CHECK(test::cukiln_command({"run", file, "k", "--threads", "1", "--", "zeros:1"}).out ==
        expected.data() + std::string("0: i32[1] 18\n"));
}

TEST_CASE("a block from malloc lasts from one launch to the next, and too large a one is null") {
  const auto engine = test::device();
  const auto module = engine.module({"k.cu", R"(__device__ int* blocks[64];
    __global__ void make() {
      int n = threadIdx.x + 1;
      int* mine = blocks[threadIdx.x] = (int*)malloc(n * sizeof(int));
      for (int i = 0; i < n; ++i) mine[i] = i;
    }
    __global__ void use(int* out) {
      int other = 63 - threadIdx.x;
      out[threadIdx.x] = blocks[other][other] + (size_t)blocks[other] % 16;
      free(blocks[other]);
      free(nullptr);
      if (threadIdx.x == 0) blocks[63] = (int*)malloc(1 << 30), out[64] = blocks[63] ? 1 : -1;
    })"});
  const auto out = engine.zeros<int>(65);
  module.kernel("make")({.grid = 1, .block = 64});
  module.kernel("use")({.grid = 1, .block = 64}, out);
  CHECK(out.download() == test::tabulate(65, [](int i) { return 63 - i; }));
}
