#include <numeric>
#include <thread>

#include "support/support.hpp"

namespace {

struct Rows {
  const int* in;
  long long* out;
  char scale;
};

std::vector<int> counting(std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

}  // namespace

TEST_CASE("a launch by count reaches each element once, in one to three dimensions") {
  const auto engine = test::device();
  const auto kernel = engine.kernel({"k.cu", R"(__global__ void k(int* out, int w, int h, int d) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
    int i = (z * h + y) * w + x;
    if (x < w && y < h && z < d) atomicAdd(out + i, i);
  })"},
                                    "k");
  for (const auto& [w, h, d] : std::vector<std::array<std::size_t, 3>>{
           {1, 1, 1}, {100'003, 1, 1}, {301, 77, 1}, {2, 3, 500}, {0, 1, 1}}) {
    const auto out = engine.zeros<int>(w * h * d);
    kernel(cukiln::threads(w, h, d), out, w, h, d);
    CHECK(out.download() == counting(w * h * d));
  }
}

TEST_CASE("converted numbers, raw pointers and structs arrive as the kernel's types") {
  const auto engine = test::device();
  const auto kernel =
      engine.kernel({"k.cu", R"(struct Rows { const int* in; long long* out; char scale; };
    __global__ void k(char c, Rows rows, float f, bool b, size_t n, double* sum) {
      *rows.out = rows.in[2] * rows.scale;
      *sum = c + f + b + n;
    })"},
                    "k");
  const auto in = engine.upload(counting(3));
  const auto out = engine.zeros<long long>(1);
  const auto sum = engine.zeros<double>(1);
  kernel(cukiln::threads(1), 3, Rows{in.data(), out.data(), 21}, 0.5, true, 100, sum.data());
  CHECK(out.download()[0] == 42);
  CHECK(sum.download()[0] == 104.5);
  const std::vector<cukiln::Argument> list{1, Rows{in.data(), out.data(), 4}, 2, false, 7U, sum};
  kernel.launch(cukiln::threads(1), list);
  CHECK((out.download()[0] == 8 && sum.download()[0] == 10));
}

TEST_CASE("shared memory above 48 KB needs no opt-in, from many threads at once") {
  const auto engine = test::device();
  const auto kernel = engine.kernel({"k.cu", R"(__global__ void k(int last, int* out) {
    extern __shared__ volatile char tile[];
    __shared__ volatile int fixed[256];
    tile[last] = fixed[threadIdx.x] = 1;
    atomicAdd(out, tile[last]);
  })"},
                                    "k");
  const auto most = engine.device().max_shared_bytes_per_block - kernel.resources().shared_bytes;
  const auto out = engine.zeros<int>(1);
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (std::size_t t = 0; t < 8; ++t) {
    threads.emplace_back([&, t] {
      const auto stream = engine.stream();
      for (std::size_t i = 0; i < 200; ++i) {
        const auto bytes = most - (199 - i) * 64 - t;
        kernel({.threads = 1, .shared_bytes = bytes, .stream = stream}, bytes - 1, out);
      }
    });
  }
  for (auto& thread : threads) thread.join();
  CHECK(out.download()[0] == 1600);
  REFUSAL(kernel({.threads = 1, .shared_bytes = most + 1}, 0, out))
      .is("invalid-launch")
      .says(std::to_string(most + 1));
}

TEST_CASE("resources show registers and spills, and too many registers name the block that fits") {
  const auto engine = test::device();
  const cukiln::Source hungry{"k.cu", R"(__global__ void k(float* x, int n) {
    float v[100];
    x += 100 * (blockIdx.x * blockDim.x + threadIdx.x);
    _Pragma("unroll") for (int i = 0; i < 100; ++i) v[i] = x[i];
    for (int round = 0; round < n; ++round) { _Pragma("unroll") for (int i = 0; i < 100; ++i) v[i] = v[i] * v[(i + 1) % 100] + 1; }
    _Pragma("unroll") for (int i = 0; i < 100; ++i) x[i] = v[i];
  })"};
  const auto kernel = engine.kernel(hungry, "k");
  const auto resources = kernel.resources();
  CHECK((resources.registers > 100 && resources.spill_bytes == 0));
  const auto x = engine.zeros<float>(100 << 12);
  REFUSAL(kernel({.grid = 1, .block = resources.max_threads_per_block + 1}, x, 1))
      .says(std::to_string(resources.registers) + " registers x")
      .says("65536")
      .says("at most " + std::to_string(resources.max_threads_per_block));
  kernel({.grid = 1, .block = resources.max_threads_per_block}, x, 0);
  kernel(cukiln::threads(3000), x, 0);
  engine.synchronize();

  const auto squeezed =
      engine.kernel(hungry, "k", {.nvrtc_options = {"-maxrregcount=32"}}).resources();
  CHECK((squeezed.registers <= 32 && squeezed.spill_bytes > 0 && squeezed.local_bytes > 0));
}

TEST_CASE("a cooperative launch synchronizes the grid, and one too large gives both numbers") {
  const auto engine = test::device();
  const auto kernel = engine.kernel({"k.cu", R"(#include <cooperative_groups.h>
    __global__ void k(int* count, int* seen) {
      atomicAdd(count, 1);
      cooperative_groups::this_grid().sync();
      atomicMin(seen, *count);
    })"},
                                    "k");
  const auto count = engine.zeros<int>(1);
  const auto seen = engine.upload(std::vector{1 << 30});
  kernel({.grid = engine.device().multiprocessors, .block = 64, .cooperative = true}, count, seen);
  CHECK(seen.download()[0] == 64 * engine.device().multiprocessors);
  REFUSAL(kernel({.grid = 1'000'000, .block = 64, .cooperative = true}, count, seen))
      .is("invalid-launch")
      .says("1000000 blocks")
      .says("that fit");
}

TEST_CASE("a cluster launch has the size asked for, or says that the device has no clusters") {
  const auto engine = test::device();
  const auto module = engine.module({"k.cu", R"(#if __CUDA_ARCH__ >= 900
    __global__ void loose(unsigned* out) { *out = __clusterSizeInBlocks(); }
    __global__ void __cluster_dims__(2, 1, 1) fixed(unsigned* out) { *out = __clusterSizeInBlocks(); }
    #else
    __global__ void loose(unsigned*) {}
    #endif)"});
  const auto out = engine.zeros<unsigned>(1);
  if (!engine.device().cluster_launch) {
    REFUSAL(module.kernel("loose")({.grid = 2, .cluster = 2}, out)).says("sm_90");
    return;
  }
  module.kernel("loose")({.grid = {8, 2}, .block = 32, .cluster = {4, 2}}, out);
  CHECK(out.download()[0] == 8);
  module.kernel("fixed")(cukiln::threads(3), out);
  CHECK(out.download()[0] == 2);
  REFUSAL(module.kernel("loose")({.grid = {16, 16}, .block = 32, .cluster = {16, 16}}, out))
      .is("invalid-launch")
      .says("cluster");
}

TEST_CASE("threads share an engine to compile, load, launch and copy") {
  const auto engine = test::device();
  std::vector<int> results(8);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (int t = 0; t < 8; ++t) {
    threads.emplace_back([&, t] {
      const auto kernel =
          engine.kernel({"k.cu", "template <int N> __global__ void k(int* x) { *x += N; }"},
                        "k<" + std::to_string(t) + ">");
      const auto x = engine.zeros<int>(1);
      for (int i = 0; i < 100; ++i) kernel(cukiln::threads(1), x);
      results[t] = x.download()[0] / 100;
    });
  }
  for (auto& thread : threads) thread.join();
  CHECK(results == counting(8));
}

TEST_CASE("an index is followed through calls, to tell whether spare threads are safe") {
  const auto engine = test::device();
  const auto module = engine.module({"k.cu", R"(
    #define CALLED __device__ __noinline__
    CALLED int peek(const int* p) { return *p; }
    CALLED int index() { return threadIdx.x; }
    CALLED int twice(int i) { return 2 * i; }
    CALLED void add_at(int* o, int i, int step) { if (step > 0) atomicAdd(o + 2 + i, step); }
    CALLED void add_below(int* o, int i, int n) { if (i < n) atomicAdd(o + 2 + i, 1); }
    __device__ void (*adder)(int*, int, int) = add_below;
    #define KERNEL(name) __global__ void name(int* o, int n)
    KERNEL(no_index) { if (peek(o + 1) == 0) atomicAdd(o, 1); }
    KERNEL(other_result) { if (peek(o + 1) == 0) o[2 + index()] = 1; atomicAdd(o, 1); }
    KERNEL(other_parameter) { add_at(o, threadIdx.x, n); atomicAdd(o, 1); }
    KERNEL(in_caller) { if (twice(index()) < n) o[2] = 1; atomicAdd(o, 1); }
    KERNEL(in_callee) { add_below(o, index(), n); atomicAdd(o, 1); }
    KERNEL(by_pointer) { adder(o, threadIdx.x, n); atomicAdd(o, 1); })"});
  const auto threads_of = [&](const char* name) {
    const auto out = engine.zeros<int>(64);
    module.kernel(name)(cukiln::threads(3), out, 2);
    return out.download()[0];
  };
  CHECK(threads_of("no_index") == 3);
  CHECK(threads_of("other_result") == 3);
  CHECK(threads_of("other_parameter") == 3);
  CHECK(threads_of("in_caller") == 32);
  CHECK(threads_of("in_callee") == 32);
  CHECK(threads_of("by_pointer") == 32);
}
