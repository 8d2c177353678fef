#include <sstream>

#include "support/command.hpp"
#include "support/kernels.hpp"

namespace {

const cukiln::Launch one_thread = cukiln::threads(1);

}  // namespace

TEST_CASE("the fault cases are reported at the marked line") {
  int cases = 0;
  for (const auto& path : test::files_under(test::source_path("tests/cases/fault"))) {
    INFO(path);
    ++cases;
    const auto text = test::read(path);
    const auto mark = text.find("// fault: ");
    auto words = test::command_of_case(path);
    words.insert(words.begin() + 1, {"--checked", "--device", "emulator"});
    const auto report = test::cukiln_json(words).refusal(1);
    report.is(text.substr(mark + 10, text.find('\n', mark) - mark - 10));
    CHECK(report.diagnostic.file == path);
    std::istringstream lines(text);
    std::string line;
    for (int i = 0; i < report.diagnostic.line; ++i) std::getline(lines, line);
    CHECK(test::has(line, "// fault: "));
  }
  CHECK(cases == 16);
}

TEST_CASE("a report has the line, block, thread, argument, size and offset") {
  test::fault_of(
      "__global__ void k(int* x) {\n"
      "  x[blockIdx.y * 60 + threadIdx.y * 10 + threadIdx.x] = 1;\n}",
      {.grid = {1, 2}, .block = {10, 6}})
      .is("out-of-bounds")
      .at("k.cu", 2)
      .says("a write of 4 bytes at offset 400 of the buffer of argument 0 (400 bytes)")
      .says("kernel 'k', block (0, 1, 0), thread (0, 4, 0)");
}

TEST_CASE("one byte on either side is caught in global, shared and constant memory") {
  const auto engine = test::emulator();
  const auto kernel = engine.kernel({"k.cu", R"(__device__ char global[5], after_global[5];
    __constant__ char constant[5], after_constant[5];
    __global__ void k(char* buffer, int which, int index) {
      __shared__ char fixed[5], after_fixed[5];
      extern __shared__ char dynamic[];
      char* heap = (char*)malloc(5);
      volatile char* all[] = {buffer, global, constant, fixed, dynamic, heap, after_global, after_constant, after_fixed};
      buffer[0] = all[which][index];
    })"},
                                    "k");
  const auto buffer = engine.zeros<char>(5);
  int which = 0;
  for (const auto* name : {"buffer of argument 0", "variable 'global'", "constant 'constant'",
                           "shared variable 'fixed'", "dynamic shared memory", "from malloc"}) {
    const auto read_at = [&](int index) {
      kernel({.threads = 1, .shared_bytes = 5}, buffer, which, index);
      engine.synchronize();
    };
    read_at(0);
    read_at(4);
    REFUSAL(read_at(5)).is("out-of-bounds").at("k.cu", 8).says(name).says("offset 5 ");
    REFUSAL(read_at(-1)).is("out-of-bounds").says(name).says("(5 bytes) is before its start");
    ++which;
  }
}

TEST_CASE("an access outside the frame, or into one that has returned, is caught") {
  test::fault_of("__global__ void k(int* x) {\n volatile int a[4] = {};\n a[x[0] + 4] = 1;\n}",
                 one_thread)
      .is("out-of-bounds")
      .at("k.cu", 3)
      .says("local variables of 'k'");
  test::fault_of(R"(__device__ int* kept;
    __device__ __noinline__ void keep(int n) { int a[4] = {n}; kept = a + n; }
    __global__ void k(int* x) { keep(*x); *x = *kept; })",
                 one_thread)
      .is("out-of-bounds")
      .says("has returned");
}

TEST_CASE("null, host, freed and foreign pointers are named, and the host's memory is untouched") {
  const auto engine = test::emulator();
  const auto kernel = engine.kernel(
      {"k.cu", "struct S { int n; int* p; };\n__global__ void k(S s) { *s.p = 1; }"}, "k");
  struct Holder {
    int n;
    int* p;
  };
  const auto write_to = [&](int* pointer) {
    return REFUSAL(kernel(one_thread, Holder{0, pointer}), engine.synchronize());
  };
  int on_host = 7;
  write_to(nullptr).is("out-of-bounds").says("null pointer");
  write_to(&on_host).is("out-of-bounds").says("host pointer");
  CHECK(on_host == 7);
  auto* freed = engine.zeros<int>(3).data();
  const auto newer = engine.zeros<int>(3);
  write_to(freed)
      .is("use-after-free")
      .at("k.cu", 2)
      .says("the pointer at byte 8 of argument 0 (12 bytes)");
  const auto foreign = cukiln::Engine({.device = "emulator:sm_80"}).zeros<int>(1);
  write_to(foreign.data()).says("another device");

  kernel(one_thread, Holder{0, newer.data() + 1});
  CHECK(newer.download() == std::vector{0, 1, 0});
}

TEST_CASE("misuse of the heap is caught") {
  const auto with = [](const std::string& statements) {
    return test::fault_of(
        "__device__ int* volatile p;\n__global__ void k(int* x) { p = (int*)malloc(8);\n" +
            statements + "}",
        one_thread);
  };
  with("free(p); *x = *p;").is("use-after-free").at("k.cu", 3).says("from malloc");
  with("free(p); free(p);").is("use-after-free").says("freed already");
  with("free(p + 1);").is("kernel-fault").says("malloc did not return");
  with("free(x);").says("argument 0");
}

TEST_CASE("an access needs the alignment of its whole width") {
  const auto with = [](const std::string& statement) {
    return test::fault_of("__global__ void k(int* x) { __shared__ int s[8];\n" + statement + "}",
                          one_thread)
        .is("misaligned-address")
        .at("k.cu", 2)
        .diagnostic.message;
  };
  CHECK(test::has(with("*(short*)((char*)x + *x + 1) = 1;"), "not aligned to 2"));
  CHECK(test::has(with("*(int4*)x = *(int4*)(x + *x + 2);"), "not aligned to 16"));
  CHECK(test::has(with("atomicAdd((double*)(s + *x + 1), 1);"), "shared variable 's'"));
}

TEST_CASE("a fault in library code or in a callee is blamed on the user's lines") {
  test::fault_of(
      "#include <cub/block/block_load.cuh>\n__global__ void k(int* x) { int v[4];\n"
      "  cub::LoadDirectBlocked(threadIdx.x, x, v);\n  x[0] = v[3];\n}",
      {.grid = 1, .block = 32})
      .at("k.cu", 3)
      .says("thread (25, 0, 0)");
  for (const std::string inlining : {"__forceinline__", "__noinline__"}) {
    test::fault_of("#include \"add.cuh\"\n__global__ void k(int* x) {\n  add(x + 100);\n}",
                   one_thread,
                   {.headers = {{"add.cuh", "\n\n\n__device__ " + inlining +
                                                " void add(int* p) { atomicAdd(p, 1); }"}}})
        .at("add.cuh", 4)
        .says("called from k.cu:3");
  }
}

TEST_CASE("a fault in PTX is at its line") {
  const auto engine = test::emulator();
  engine.kernel(test::ptx(".entry k() {\n.reg .b64 r; mov.b64 r, 16;\nld.global.u64 r, [r];\n}"),
                "k")(one_thread);
  REFUSAL(engine.synchronize()).is("out-of-bounds").at("test.ptx", 6);
}

TEST_CASE("of several faulty blocks, the first is reported") {
  test::fault_of(R"(__global__ void k(int* x) {
      for (volatile int i = 0; i < (blockIdx.x == 5 ? 2000 : 300); ++i) {}
      if (blockIdx.x >= 5) x[100] = 1;
    })",
                 {.grid = 64, .block = 32})
      .says("block (5, 0, 0)");
  // A block that polls looks as if it waited, so its host thread takes on later ones.
  test::fault_of(R"(__global__ void k(volatile int* x) {
      for (int i = 0; i < (blockIdx.x == 0 ? 100 : 0); ++i) x[0];
      x[100] = 1;
    })",
                 {.grid = 8, .block = 1})
      .says("block (0, 0, 0)");
}

TEST_CASE("a deadlock says who waits where") {
  test::fault_of(R"(__global__ void k(int*) {
      if (threadIdx.x < 32) asm volatile("bar.sync 1;");
      else __syncthreads();
    })",
                 {.grid = 1, .block = 96})
      .is("deadlock")
      .says("k.cu:2")
      .says("32 threads waiting for the whole block at barrier 1")
      .says("64 threads waiting for the whole block at barrier 0");
  test::fault_of(R"(__global__ void k(int* x) {
      if (threadIdx.x < 10) x[threadIdx.x] = __shfl_sync(~0u, threadIdx.x, 20);
      __syncthreads();
    })",
                 {.grid = 1, .block = 32})
      .is("deadlock")
      .at("k.cu", 2)
      .says("mask 0xffffffff");
  test::fault_of("__global__ void k(int*) { __syncwarp(1); }", {.grid = 1, .block = 2})
      .is("kernel-fault")
      .says("leaves it out");
}

TEST_CASE("assertions, traps, endless recursion and wild calls end the launch") {
  test::fault_of("__global__ void k(int* x) {\n  assert(threadIdx.x != 37);\n}",
                 {.grid = 1, .block = 64})
      .is("assertion-failed")
      .at("k.cu", 2)
      .says("threadIdx.x != 37")
      .says("thread (37, 0, 0)");
  test::fault_of("__global__ void k(int*) {\n__trap(); }", one_thread)
      .at("k.cu", 2)
      .says("trapped");
  test::fault_of(
      "__device__ __noinline__ int f(int* x) { return *x ? 1 : f(x) ^ atomicAdd(x + 1, 1); }\n"
      "__global__ void k(int* x) { *x = f(x); }",
      one_thread)
      .says("stack overflows");
  test::fault_of("__global__ void k(int* x) { ((void (*)())x)(); }", one_thread)
      .says("no function");
  test::fault_of(
      "__constant__ int c[2];\n__device__ int* volatile p;\n"
      "__global__ void k(int*) { p = c; *p = 1; }",
      one_thread)
      .says("not allowed")
      .says("constant 'c'");
  test::fault_of(
      "#include <cooperative_groups.h>\n"
      "__global__ void k(int*) { cooperative_groups::this_grid().sync(); }",
      one_thread)
      .at("k.cu", 2)
      .says("Launch::cooperative");
}

TEST_CASE("the time limit stops an endless loop and an endless grid, and the engine goes on") {
  const cukiln::Engine engine({.device = "emulator", .launch_timeout_seconds = 0.3});
  const auto kernel = engine.kernel(
      {"k.cu", "__global__ void k(volatile int* x, int n) {\n  while (*x != n) {}\n}"}, "k");
  const auto x = engine.zeros<int>(1);
  REFUSAL(kernel({.grid = 9, .block = 64}, x, 1), x.download())
      .is("timeout")
      .at("k.cu", 2)
      .says("0.3 s");
  REFUSAL(kernel({.grid = {1 << 30, 60'000}, .block = 64}, x, 0), x.download()).is("timeout");
  kernel(one_thread, x, 0);
  CHECK(x.download()[0] == 0);

  const test::Scratch scratch;
  test::cukiln_json({"run", scratch.write("k.ptx", test::ptx(".entry k() { L: bra L; }").content()),
                     "k", "--threads", "1", "--device", "emulator", "--timeout", "0.05"})
      .refusal(1)
      .is("timeout");
}
