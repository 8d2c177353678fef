#include "support/checked.hpp"
#include "support/live.hpp"

TEST_CASE("checked: no bad write is made, the fault is told once, and the next launch works") {
  const auto engine = test::device();
  const auto kernel = test::checked_kernel(
      "__global__ void k(int* x, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
      "if (i < n) x[i] += 1; }");
  const auto pool = test::foreign_ints(100'000);
  const auto x = engine.register_memory(pool.get(), 100);
  kernel(cukiln::threads(100'000), x, 100'000);
  REFUSAL(x.download()).is("out-of-bounds").at("k.cu", 2);
  kernel(cukiln::threads(100), x, 100);
  CHECK(engine.view(pool.get(), 100'000).download() ==
        test::tabulate(100'000, [](int i) { return i < 100 ? 2 : 0; }));
}

TEST_CASE("checked: threads that wait for the faulty one do not hang") {
  const auto engine = test::device();
  for (
      const std::string wait :
      {"__syncthreads();", "x[1] = __shfl_sync(~0u, n, 3);", "while (!*(volatile int*)x) {}",
       "while (atomicCAS(x, 1, 2) != 1) __nanosleep(100);",
       R"(__shared__ int done; done = 0;
          for (;;) { __syncthreads(); if (done) break; __syncthreads(); if (!threadIdx.x) done = 1; })",
       R"(if (threadIdx.x < 64) asm volatile("bar.sync 1, 64;"); __syncthreads();)",
       R"(if (threadIdx.x < 32) asm volatile("bar.arrive 2, 96;"); else asm volatile("barrier.sync 2, 96;");)"}) {
    INFO(wait);
    const auto kernel = test::checked_kernel(
        "__global__ void k(int* x, int n) {\nif (threadIdx.x < n) { x[n] = 1; x[0] = 1; }\n" +
        wait + "}");
    for (const int faulty : {3, 32})
      REFUSAL(kernel({.grid = 3, .block = 96}, engine.zeros<int>(2), faulty), engine.synchronize())
          .is("out-of-bounds")
          .at("k.cu", 2);
  }
}

TEST_CASE("checked: counted barriers order, count and vote as the hardware's do") {
  const std::string text = R"(
    __device__ __noinline__ void meet(int id) { asm volatile("bar.sync %0, 64;" ::"r"(id) : "memory"); }
    __global__ void k(int* x) { __shared__ int s[32]; const int t = threadIdx.x; int sum = 0, n, all, any;
      x += 72 * (blockIdx.y * 2 + blockIdx.x);
      for (int i = 0; i < 40 && t < 64; ++i) {
        if (t < 32) { s[t] = i * t; asm volatile("bar.arrive 1, 64;" ::: "memory"); }
        else { meet(1); sum += s[63 - t]; }
        meet(2);
      }
      asm volatile("{ .reg .pred p, q; setp.lt.s32 p, %3, 70; bar.red.popc.u32 %0, 3, 96, p;"
                   "bar.red.and.pred q, 3, 96, p; selp.s32 %1, 1, 0, q;"
                   "bar.red.or.pred q, 3, 96, !p; selp.s32 %2, 1, 0, q; }" : "=r"(n), "=r"(all), "=r"(any) : "r"(t));
      x[t] = sum + 100000 * (n + 100 * all + 200 * any); })";
  const auto expected = test::tabulate(4 * 72, [](int i) {
    const int t = i % 72;
    return (t >= 32 && t < 64 ? 780 * (63 - t) : 0) + 100'000 * 270;
  });
  for (const bool checked : {false, true})
    CHECK(test::run_kernel<int>(text, {.grid = {2, 2}, .block = 72}, 4 * 72,
                                {.checked = checked}) == expected);
}

TEST_CASE("checked: a fault outlives its kernel and buffer, and leaves other streams alone") {
  const auto engine = test::device();
  const auto faulty = engine.stream();
  const auto other = engine.stream();
  const auto count = test::checked_kernel(
      "__global__ void k(volatile int* x) { for (int i = 0; i < 5000; ++i) *x = *x + 1; }");
  const auto total = engine.zeros<int>(1);
  for (const auto& wait : std::vector<std::function<void()>>{[&] { faulty.synchronize(); },
                                                             [&] { faulty.record().synchronize(); },
                                                             [&] { faulty.done(); }}) {
    total.zero();
    test::checked_kernel("__global__ void k(int* x) { x[3] = 1; }")(
        {.threads = 1, .stream = faulty}, engine.zeros<int>(3));
    count({.threads = 1, .stream = other}, total);
    other.synchronize();
    REFUSAL(wait()).at("k.cu", 1).says("the buffer of argument 0 (12 bytes)");
    CHECK(total.download()[0] == 5000);
  }
}

TEST_CASE("checked: a block that fits without checks fits with them") {
  const auto engine = test::device();
  const auto module = engine.module({"k.cu", R"(
    __device__ void turn(volatile int* x);
    __global__ void __launch_bounds__(1024) k(int* x) { if (!threadIdx.x) turn(x); })"},
                                    {.link = {{"turn.cu", R"(
    __device__ void turn(volatile int* x) { int v[14];
      _Pragma("unroll") for (int i = 0; i < 14; ++i) v[i] = x[i];
      _Pragma("unroll") for (int i = 0; i < 14; ++i) x[i] = v[13 - i]; })"}},
                                     .checked = true});
  CHECK(module.image().warnings().empty());
  const auto x = engine.upload(test::tabulate(14, [](int i) { return i; }));
  module.kernel("k")({.grid = 1, .block = 1024}, x);
  CHECK(x.download() == test::tabulate(14, [](int i) { return 13 - i; }));
}

TEST_CASE("checked: code from the cache and from a bundle is checked") {
  const auto engine = test::device();
  const test::Scratch scratch;
  const cukiln::Source source{"k.cu", "\n__global__ void k(int* x) { x[1] = 1; }"};
  const auto x = engine.zeros<int>(1);
  for (const auto use : {cukiln::CacheUse::miss, cukiln::CacheUse::hit}) {
    const auto fresh = test::device({.cache = {.enabled = true, .directory = scratch.path()}});
    const auto image = fresh.compile(source, {.checked = true});
    CHECK(image.cache() == use);
    test::outcome_of(fresh.load(image).kernel("k"), x).at("k.cu", 2);
  }
  for (const bool when_made : {true, false}) {
    cukiln::Compiler().write_bundle(scratch.path("b"), source, {engine.device().architecture},
                                    {.checked = when_made});
    const auto kernel =
        engine.kernel(cukiln::Source::file(scratch.path("b")), "k", {.checked = !when_made});
    const auto outcome = test::outcome_of(kernel, x).is("out-of-bounds");
    CHECK(outcome.diagnostic.file == (when_made ? "k.cu" : "k.cu.ptx"));
  }
}

TEST_CASE_FIXTURE(test::Live, "checked: an edit is checked, and can mend a fault") {
  const auto kernel = open(test::kernel_storing("1"), {.checked = true}).kernel("k");
  CHECK(run(kernel) == 1);
  save("k.cu", test::kernel_storing("out[1]", "\n"));
  accept();
  REFUSAL(run(kernel)).is("out-of-bounds").at("k.cu", 3);
  save("k.cu", test::kernel_storing("2"));
  CHECK(run_next(kernel) == 2);
}
