#include "support/checked.hpp"
#include "support/graph.hpp"

TEST_CASE("checked: a graph keeps its checks, and the raw handle its parameters") {
  const auto engine = test::gpu();
  const auto kernel = engine.kernel({"k.cu", R"(__device__ int* volatile kept;
    __device__ __noinline__ void put(int* i) { kept[*i] += 1; }
    __global__ void k(int* x, int* i) { kept = x; put(i); })"},
                                    "k", {.checked = true});
  const auto x = engine.zeros<int>(2);
  const auto index = engine.zeros<int>(1);
  const auto stream = engine.stream();
  const auto other = engine.stream();
  REQUIRE(test::call_driver("cuCtxSetCurrent", engine.context()) == 0);
  test::Capture capture(stream.handle());
  kernel({.threads = 1, .stream = stream}, x, index);
  capture.end();
  const auto replay = [&](int at) {
    index.upload(std::vector{at});
    REQUIRE(test::call_driver("cuGraphLaunch", capture.executable, other.handle()) == 0);
    other.synchronize();
  };
  replay(1);
  REFUSAL(replay(2)).at("k.cu", 2).says("offset 8 of the buffer of argument 0");
  replay(1);
  test::call_driver("cuGraphExecDestroy", capture.executable);

  std::array pointers{x.data(), index.data()};
  std::array<void*, 2> values{pointers.data(), &pointers[1]};
  CHECK(test::call_driver("cuLaunchKernel", kernel.handle(), 1, 1, 1, 1, 1, 1, 0, nullptr,
                          values.data(), nullptr) == 0);
  CHECK(x.download() == std::vector{0, 3});
}

TEST_CASE("checked: a pointer from memory is held to the block's shared memory") {
  const auto engine = test::gpu();
  const auto kernel = engine.kernel({"k.cu", R"(__device__ char* volatile kept;
    __global__ void k(int i) { __shared__ char s[3]; extern __shared__ __align__(1024) char d[];
      kept = s; kept[2] = 1; kept = d; kept[i] = 1; })"},
                                    "k", {.checked = true});
  const auto store_at = [&](int index) {
    return REFUSAL(kernel({.threads = 1, .shared_bytes = 4096}, index), engine.synchronize());
  };
  store_at(4095).is("");
  store_at(4096 + 128).at("k.cu", 3).says("the block's shared memory");
}

TEST_CASE("checked: a fault ends a cooperative grid, and leaves clusters their neighbours") {
  const auto engine = test::gpu();
  const auto module = engine.module({"k.cu", R"(#include <cooperative_groups.h>
    __global__ void all(int* x) { if (blockIdx.x == 1) x[9] = 1; cooperative_groups::this_grid().sync(); }
    #if __CUDA_ARCH__ >= 900
    __global__ void pair(int* x, int n) { __shared__ int s[2]; auto c = cooperative_groups::this_cluster();
      s[n] = blockIdx.x + 5; c.sync(); x[blockIdx.x] = c.map_shared_rank(s, blockIdx.x ^ 1)[n]; c.sync(); }
    #endif)"},
                                    {.checked = true});
  const auto x = engine.zeros<int>(2);
  REFUSAL(module.kernel("all")({.grid = 8, .block = 64, .cooperative = true}, x), x.download())
      .at("k.cu", 2);
  if (!engine.device().cluster_launch) return;
  module.kernel("pair")({.grid = 2, .block = 1, .cluster = 2}, x, 1);
  CHECK(x.download() == std::vector{6, 5});
}

TEST_CASE("checked: managed, pooled and pieced memory have the bounds that the host gave them") {
  const auto engine = test::gpu();
  const auto kernel = engine.kernel({"k.cu", "__global__ void k(char* p, long i) { p[i] = 1; }"},
                                    "k", {.checked = true});
  const auto ends_at = [&](char* memory, long size) {
    kernel(cukiln::threads(1), memory, size - 1);
    engine.synchronize();
    REFUSAL(kernel(cukiln::threads(1), memory, size), engine.synchronize())
        .is("out-of-bounds")
        .says("(" + std::to_string(size) + " bytes)");
  };
  using test::call_driver;
  char* memory = nullptr;
  REQUIRE(call_driver("cuCtxSetCurrent", engine.context()) == 0);
  REQUIRE(call_driver("cuMemAllocManaged", &memory, 1001L, 1) == 0);
  ends_at(memory, 1001);
  REQUIRE(call_driver("cuMemAllocAsync", &memory, 1002L, nullptr) == 0);
  ends_at(memory, 1002);

  constexpr long piece = 2 << 20;
  alignas(8) const std::array<int, 8> pinned_on_device_0{1, 0, 1, 0};
  const std::array writable_by_device_0{1, 0, 3};
  REQUIRE(call_driver("cuMemAddressReserve", &memory, 2 * piece, 0L, 0L, 0L) == 0);
  for (char* start : {memory, memory + piece}) {
    unsigned long long handle = 0;
    REQUIRE(call_driver("cuMemCreate", &handle, piece, pinned_on_device_0.data(), 0L) == 0);
    REQUIRE(call_driver("cuMemMap", start, piece, 0L, handle, 0L) == 0);
  }
  REQUIRE(call_driver("cuMemSetAccess", memory, 2 * piece, writable_by_device_0.data(), 1L) == 0);
  ends_at(memory, 2 * piece);
}
