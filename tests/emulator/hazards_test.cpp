// What a GPU may happen to allow: divergent barriers, lucky alignment, and one order of threads.
#include <set>

#include "support/kernels.hpp"

namespace {

/// `body` starts on line 2.
test::Refusal hazard_in(const std::string& body, int threads, const std::string& head = "") {
  return test::fault_of(
      head + "__global__ void k(int* x) { const int t = threadIdx.x;\n" + body + "}",
      {.grid = 1, .block = threads}, {.checked = true});
}

/// The order in which threads reach an atomic.
std::vector<int> order_with(std::uint64_t seed, int blocks, int threads) {
  const cukiln::Engine engine({.device = "emulator", .seed = seed});
  const auto x = engine.zeros<int>(blocks * threads + 1);
  engine.kernel({"k.cu", R"(__global__ void k(int* x) { int at;
    asm volatile("atom.exch.b32 %0, [%1], %2;" : "=r"(at) : "l"(x), "r"(blockIdx.x * blockDim.x + threadIdx.x + 1));
    x[1 + blockIdx.x * blockDim.x + threadIdx.x] = at; })"},
                "k")({.grid = blocks, .block = threads}, x);
  return x.download();
}

}  // namespace

TEST_CASE("threads of a block must wait at the same __syncthreads") {
  const auto split = [](const std::string& test, const std::string& barrier) {
    return hazard_in("if (" + test + ") { x[t] = 1; " + barrier +
                         " atomicAdd(x + 99, 1); }\n"
                         "else { atomicOr(x + 98, t); " +
                         barrier + " x[t] = 3; }",
                     64);
  };
  for (const char* test : {"t < 32", "t % 2"})
    split(test, "__syncthreads();").is("divergent-barrier").says("k.cu:2").says("k.cu:3");
  CHECK(is_silent(split("t % 2", "__barrier_sync(0);")));
  CHECK(is_silent(split("t < 32", R"(asm volatile("bar.sync 1, 64;");)")));
  CHECK(is_silent(hazard_in("if (t % 3 == 0 || t > 40) return; __syncthreads(); x[t] = 1;", 64)));
}

TEST_CASE("the lanes that a mask names must give the same mask") {
  hazard_in("x[t] = __shfl_sync(t < 16 ? ~0u : 0xFFFF0000, t, 16);", 32)
      .is("divergent-barrier")
      .says("0xffff0000");
  hazard_in("if (t < 16) x[t] = __ballot_sync(~0u, 1);\nelse __syncwarp(0xFFFFFF00);", 32)
      .is("divergent-barrier");
  CHECK(is_silent(hazard_in("x[t] = __ballot_sync(t < 16 ? 0xFFFF : 0xFFFF0000, 1);", 32)));
}

TEST_CASE("a variable has only the alignment that it declares") {
  for (const std::string space : {"__shared__", "__device__", "__constant__"}) {
    const auto with = [&space](const std::string& attribute) {
      return hazard_in(
          std::string(space == "__constant__" ? "" : "for (int i = 0; i < 8; ++i) a[i] = i;") +
              R"(asm volatile("ld.v2.u32 {%0, %1}, [%2];" : "=r"(x[0]), "=r"(x[1]) : "l"(a + x[9]) : "memory");)",
          1, attribute + space + " int a[8];");
    };
    with("").is("misaligned-address").says("alignas(8)");
    CHECK(is_silent(with("alignas(8) ")));
  }
  CHECK(
      is_silent(hazard_in("__shared__ char a[64]; auto* p = (volatile int*)((size_t)a + 3 & ~3ull);"
                          "p[t] = t; x[t] = p[t];",
                          8)));
}

TEST_CASE("a seed shuffles blocks, warps and lanes, and repeats its order") {
  for (const auto& [blocks, threads] : {std::pair{8, 1}, {1, 8}, {1, 256}}) {
    std::set<int> last;  // By warp, where there are several.
    for (std::uint64_t seed = 1; seed <= 8; ++seed)
      last.insert((order_with(seed, blocks, threads)[0] - 1) / (threads > 32 ? 32 : 1));
    CHECK(last.size() > 2);
  }
  CHECK(order_with(5, 300, 64) == order_with(5, 300, 64));
}

TEST_CASE("a fault names its seed, and a block may still wait for the one before it") {
  const cukiln::Engine engine({.device = "emulator", .launch_timeout_seconds = 60, .seed = 77});
  const auto chain = engine.kernel({"k.cu", R"(__global__ void k(volatile int* x) {
    if (threadIdx.x > 0) return;
    while (*x != blockIdx.x) {}
    x[blockIdx.x == 599] = blockIdx.x + 1; })"},
                                   "k");
  const auto x = engine.zeros<int>(1);
  chain({.grid = 599, .block = 1024}, x);
  CHECK(x.download()[0] == 599);
  x.zero();
  REFUSAL(chain({.grid = 600, .block = 1024}, x), engine.synchronize())
      .is("out-of-bounds")
      .says("CUKILN_SEED=77");
}

TEST_CASE("an undefined result names the seed of its launch, when it is downloaded") {
  const cukiln::Engine engine({.device = "emulator", .seed = 78});
  const auto x = engine.allocate<int>(1);
  engine.kernel({"k.cu", "__global__ void k(int* x) { *x += 1; }"}, "k", {.checked = true})(
      cukiln::threads(1), x);
  engine.synchronize();
  REFUSAL(x.download()).is("uninitialized-read").says("CUKILN_SEED=78");
}

TEST_CASE("recursion has 1 KiB of stack, until the host raises that") {
  const auto descend = [](std::size_t stack_bytes, int depth) {
    // No other test uses this device, whose limits stay raised while it is open.
    const cukiln::Engine engine(
        {.device = "emulator:sm_86", .limits = {.stack_bytes = stack_bytes}});
    const auto kernel = engine.kernel({"k.cu", R"(__noinline__ __device__ int down(int n) {
      volatile int a[25]; a[n % 25] = n; return n == 0 ? 0 : down(n - 1) ^ a[n % 25]; }
      __global__ void k(int* x, int n) { volatile int more[8]; more[n % 8] = 0; *x = down(n); })"},
                                      "k", {.checked = true});
    return REFUSAL(kernel(cukiln::threads(1), engine.zeros<int>(1), depth), engine.synchronize());
  };
  CHECK(is_silent(descend(0, 3)));
  descend(0, 11).is("stack-overflow").at("k.cu", 2).says("a thread has 1024").says("--stack");
  CHECK(is_silent(descend(4096, 11)));
  descend(4096, 41).is("stack-overflow");
  REFUSAL(descend(1 << 20, 0)).is("invalid-option").says("stack_bytes");
  CHECK(is_silent(hazard_in("volatile int a[999]; a[x[0]] = 1;", 1)));
}

// An H200 runs this 8 calls deep, and faults at 9. Its 64 bytes of variables alone would allow 16.
TEST_CASE("a call takes as much of the stack as the assembler gives it") {
  const auto engine = test::emulator();
  const auto path = test::source_path("tests/cases/fault/recursion_past_the_stack.cu");
  const auto kernel = engine.kernel(cukiln::Source::file(path), "depth", {.checked = true});
  const auto x = engine.zeros<int>(64);
  const auto with = [&](int calls) {
    return REFUSAL(kernel({.grid = 1, .block = 1}, x, x, calls - 1), engine.synchronize());
  };
  CHECK(is_silent(with(6)));
  with(12).is("stack-overflow");
}

TEST_CASE("printf takes 32 arguments") {
  const auto with = [](int count) {
    std::string format;
    std::string arguments;
    for (int i = 0; i < count; ++i) {
      format += "%.0d";
      arguments += ", t";
    }
    return hazard_in("printf(\"" + format + "\"" + arguments + ");", 1);
  };
  CHECK(is_silent(with(32)));
  with(33).is("kernel-fault").says("at most 32 arguments");
}
