#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "support/fake_driver.hpp"
#include "support/support.hpp"

namespace {

thread_local std::size_t allocation_count = 0;

const cukiln::Source three_kernels{"k.cu", R"(
__device__ int counter; __constant__ float taps[4];
__global__ void first(int*) {}
__global__ void second(int*) {}
__global__ void sample(cudaTextureObject_t) {})"};

void* current_fake_context() {
  void* context = nullptr;
  test::call_driver("cuCtxGetCurrent", &context);
  return context;
}

}  // namespace

// Out of line, or GCC takes the malloc and free inside for a mismatch with new and delete.
[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocation_count;
  return std::malloc(size);
}
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  return operator new(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept {
  std::free(memory);
}

TEST_CASE("the device comes from the options, then the environment, then the current context") {
  const cukiln::Engine second({.device = "1"});
  CHECK(second.device().architecture == "sm_80");
  CHECK(cukiln::Engine().device().index == 0);
  test::call_driver("cuCtxPushCurrent_v2", second.context());
  CHECK(cukiln::Engine().device().index == 1);
  setenv("CUKILN_DEVICE", "0", 1);
  CHECK(cukiln::Engine().device().index == 0);
  CHECK(cukiln::Engine({.device = "1"}).device().index == 1);
  unsetenv("CUKILN_DEVICE");
  void* popped = nullptr;
  test::call_driver("cuCtxPopCurrent_v2", &popped);
  REFUSAL(cukiln::Engine({.device = "2"})).is("no-device").says("2 GPUs");
  REFUSAL(cukiln::Engine({.device = "gpu"})).is("invalid-option");
  CHECK(cukiln::devices().size() == 2);
}

TEST_CASE("a launch runs in the engine's context, leaves the caller's, and allocates nothing") {
  const cukiln::Engine engine;
  const auto kernel = engine.kernel(three_kernels, "first");
  const auto buffer = engine.zeros<int>(1);
  const auto stream = engine.stream();
  const std::vector<cukiln::Argument> list{buffer};
  const auto before = allocation_count;
  kernel({.threads = 1000, .stream = stream}, buffer);
  kernel.launch({.grid = {2, 3}, .block = 64, .shared_bytes = 60000}, list);
  CHECK(allocation_count - before == 0);
  CHECK(before > 0);
  CHECK(fake_driver().grid == std::array<std::uint32_t, 3>{2, 3, 1});
  CHECK(fake_driver().launch_context == engine.context());
  CHECK(current_fake_context() == nullptr);
}

TEST_CASE("the shared memory limit is raised as needed and never lowered") {
  const auto kernel = cukiln::Engine().kernel(three_kernels, "first");
  for (const std::size_t bytes : {70000, 50000, 0}) {
    kernel({.grid = 1, .shared_bytes = bytes}, nullptr);
    CHECK(fake_driver().shared_limit == 70000);
  }
}

TEST_CASE("an object of another device is named") {
  const cukiln::Engine here({.device = "0"});
  const cukiln::Engine there({.device = "1"});
  const auto module = here.module(three_kernels);
  const auto kernel = module.kernel("first");
  const auto launch = cukiln::threads(1);
  REFUSAL(kernel(launch, there.zeros<int>(1)))
      .is("wrong-device")
      .says("the buffer that is argument 0 of 'first' belongs to device 1");
  REFUSAL(kernel({.grid = 1, .stream = there.stream()}, nullptr))
      .is("wrong-device")
      .says("the stream")
      .says("device 0");
  REFUSAL(module.kernel("sample")(launch, there.texture(std::vector<float>(1))))
      .is("wrong-device")
      .says("the texture");
  REFUSAL(here.texture(there.zeros<int>(1))).is("wrong-device");
  REFUSAL(here.stream(there.stream().handle())).is("wrong-device").says("device 1");
  CHECK_NOTHROW(kernel(launch, cukiln::Engine({.device = "0"}).zeros<int>(1)));
}

TEST_CASE("an image for another architecture loads through its PTX, or names both") {
  const cukiln::Engine newer({.device = "0"});
  const cukiln::Engine older({.device = "1"});
  CHECK(newer.load(older.compile(three_kernels)).kernel("first").signature().name == "first");
  REFUSAL(older.load(newer.compile(three_kernels)))
      .is("architecture-mismatch")
      .says("built for sm_90a")
      .says("device is sm_80");
}

TEST_CASE("a fault names the kernels in flight, and no others") {
  const cukiln::Engine engine;
  const auto module = engine.module(three_kernels);
  module.kernel("second")(cukiln::threads(1), nullptr);
  engine.kernel(three_kernels, "sample")(cukiln::threads(1), 7);
  engine.synchronize();
  fake_driver().fault = 700;
  engine.kernel(three_kernels, "first")(cukiln::threads(1), nullptr);  // Dropped before the report.
  REFUSAL(engine.synchronize())
      .is("kernel-fault")
      .says("illegal address")
      .says("in flight: first\n")
      .says("context is lost")
      .says("compute-sanitizer");
  fake_driver().fault = 0;
}

TEST_CASE("objects outlive their engine, and the last one releases the module") {
  cukiln::Kernel kernel;
  cukiln::Buffer<int> buffer;
  REFUSAL(kernel(cukiln::threads(1))).is("invalid-handle").says("the kernel");
  {
    const cukiln::Engine engine;
    kernel = engine.kernel(three_kernels, "first");
    buffer = engine.upload(std::vector{1, 2});
  }
  kernel(cukiln::threads(1), buffer);
  CHECK(buffer.download() == std::vector{1, 2});
  CHECK((fake_driver().modules == 1 && fake_driver().allocations == 1));
  kernel = {};
  buffer = {};
  CHECK((fake_driver().modules == 0 && fake_driver().allocations == 0));
}

TEST_CASE("copies and views check their lengths") {
  const cukiln::Engine engine;
  const auto buffer = engine.upload(std::vector{1, 2, 3, 4});
  REFUSAL(buffer.upload(std::vector{1}))
      .is("invalid-argument")
      .says("4 elements")
      .says("1 on the host");
  REFUSAL(buffer.subview(3, 2)).is("invalid-argument");
  REFUSAL(buffer.subview(1, SIZE_MAX)).is("invalid-argument");
  REFUSAL(buffer.subview(0, 3).as<double>()).says("12 bytes");
  REFUSAL(buffer.subview(0, 2).copy_from(buffer.subview(1, 2))).says("overlap");
  REFUSAL(engine.allocate<int>(-1)).is("invalid-argument").says("negative");
  REFUSAL(engine.allocate<char>(1ULL << 40)).is("out-of-memory").says("1099511627776 bytes");
  CHECK(engine.zeros<int>(0).download().empty());
  CHECK(engine.zeros<bool>(2).download() == std::vector{false, false});
}

TEST_CASE("a variable is checked against the type that it is asked for as") {
  const auto module = cukiln::Engine().module(three_kernels);
  CHECK(module.variable<float>("taps").view().size() == 4);
  REFUSAL(module.variable<float>("counter")).is("invalid-argument").says("integer").says("'float'");
  REFUSAL(module.variable<short>("counter")).says("4 bytes");
  REFUSAL(module.variable<int>("countr")).is("unknown-variable").says("it has: counter, taps");
}

TEST_CASE("a forked child is told to exec, and its destructors do no harm") {
  auto buffer = cukiln::Engine().zeros<int>(1);
  const pid_t child = fork();
  if (child == 0) {
    const auto of_use = REFUSAL(buffer.download()).diagnostic;
    const auto of_engine = REFUSAL(cukiln::Engine()).diagnostic;
    buffer = {};
    const bool right = of_use.code == "forked-process" && of_engine.code == of_use.code &&
                       test::has(of_use.fix, "exec");
    _exit(right && fake_driver().allocations == 1 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}
