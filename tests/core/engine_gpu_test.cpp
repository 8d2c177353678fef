#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "support/command.hpp"

namespace {

const cukiln::Source faulty{"faulty.cu", R"(
__global__ void store(int* x) { *x = 5; }
__global__ void innocent() {}
__global__ void insist(int n) { if (n < 0) __assertfail("n >= 0", "faulty.cu", 4, "insist", 1); })"};

void* current_context() {
  void* context = nullptr;
  REQUIRE(test::call_driver("cuCtxGetCurrent", &context) == 0);
  return context;
}

// Made before the driver starts, so destroyed after it has shut down.
cukiln::Kernel static_kernel;
cukiln::Buffer<int> static_buffer;
cukiln::Stream static_stream;
cukiln::Texture static_texture;

}  // namespace

TEST_CASE("an engine adopts the caller's context, and no call changes which is current") {
  const auto primary = test::gpu();
  const auto kernel = primary.kernel(faulty, "store");
  const auto x = primary.zeros<int>(1);
  CHECK(current_context() == nullptr);
  void* own = nullptr;
  REQUIRE(test::call_driver("cuCtxCreate_v2", &own, 0U, primary.device().index) == 0);
  {
    const cukiln::Engine adopted;
    CHECK(adopted.context() == own);
    kernel(cukiln::threads(1), x);
    CHECK(x.download()[0] == 5);
    CHECK(current_context() == own);
    REFUSAL(kernel(cukiln::threads(1), adopted.zeros<int>(1)))
        .is("wrong-device")
        .says("another CUDA context");
    const auto stream = adopted.stream();
    REFUSAL(kernel({.threads = 1, .stream = stream.handle()}, x))
        .is("wrong-device")
        .says("the stream");
  }
  CHECK(test::call_driver("cuCtxDestroy_v2", own) == 0);
}

TEST_CASE("a forked child is told to exec, and the parent goes on") {
  const auto engine = test::gpu();
  const auto kernel = engine.kernel(faulty, "store");
  const auto x = engine.zeros<int>(1);
  const pid_t child = fork();
  if (child == 0)
    _exit(REFUSAL(kernel(cukiln::threads(1), x)).diagnostic.code == "forked-process" ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  kernel(cukiln::threads(1), x);
  CHECK(x.download()[0] == 5);
}

TEST_CASE("alone: fork after compiling" * doctest::skip()) {
  const auto image = test::compile(faulty, {}, "compute_75");
  const pid_t child = fork();
  if (child == 0)
    _exit(cukiln::Engine().load(image).kernel("store").signature().parameters.size() == 1 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("alone: illegal address" * doctest::skip()) {
  const cukiln::Engine engine;
  const auto module = engine.module(faulty);
  const auto x = engine.zeros<int>(1);
  module.kernel("innocent")(cukiln::threads(1));
  engine.synchronize();
  module.kernel("store")(cukiln::threads(1), nullptr);
  REFUSAL(x.download())
      .is("kernel-fault")
      .says("illegal address")
      .says("in flight: store\n")
      .says("context is lost")
      .says("compute-sanitizer");
  REFUSAL(engine.module({"other.cu", faulty.content()}))
      .is("kernel-fault")
      .says("in flight: store\n");
}

TEST_CASE("alone: failed assert" * doctest::skip()) {
  const cukiln::Engine engine;
  engine.kernel(faulty, "insist")(cukiln::threads(1), -1);
  REFUSAL(engine.synchronize())
      .is("kernel-fault")
      .says("assert")
      .says("in flight: insist")
      .says("context is lost");
}

TEST_CASE("alone: static lifetime" * doctest::skip()) {
  static const cukiln::Engine engine;
  static_kernel = engine.kernel(faulty, "store");
  static_buffer = engine.zeros<int>(1);
  static_stream = engine.stream();
  static_texture = engine.texture(std::vector<float>(2));
  static_kernel({.threads = 1, .stream = static_stream}, static_buffer);
  CHECK(static_buffer.download()[0] == 5);
}

TEST_CASE("compiling does not start the driver, so a child forked afterwards can use the GPU") {
  test::gpu();
  test::run_alone("alone: fork after compiling");
}

TEST_CASE("a fault says which kernels were in flight, and the process ends cleanly") {
  test::gpu();
  test::run_alone("alone: illegal address");
  CHECK(test::has(test::run_alone("alone: failed assert").err, "faulty.cu:4"));
}

TEST_CASE("objects with static lifetime end cleanly") {
  test::gpu();
  CHECK(test::run_alone("alone: static lifetime").err.empty());
}

TEST_CASE("doctor finds nothing wrong") {
  test::gpu();
  CHECK(test::cukiln_command({"doctor"}).status == 0);
}

TEST_CASE("the emulator has this GPU's limits, and chooses its blocks") {
  const auto gpu = test::gpu();
  const cukiln::Engine emulator({.device = "emulator:" + gpu.device().architecture});
  const auto limits = [](const cukiln::DeviceInfo& device) {
    return std::tie(device.max_threads_per_block, device.max_threads_per_multiprocessor,
                    device.max_registers_per_block, device.max_shared_bytes_per_block,
                    device.max_block, device.max_grid);
  };
  CHECK(limits(emulator.device()) == limits(gpu.device()));

  const cukiln::Source source{"k.cu", R"(BOUNDS __global__ void k(int* size, volatile float* x) {
    if (blockIdx.x + threadIdx.x == 0) *size = blockDim.x;
    if (x == nullptr) return;
    __shared__ volatile float tile[SHARED];
    float v[LIVE], stack[9] = {};
    _Pragma("unroll") for (int i = 0; i < LIVE; ++i) v[i] = x[i];
    tile[threadIdx.x] = stack[*size]++;
    _Pragma("unroll") for (int i = 0; i < LIVE; ++i) x[i] = v[i] + tile[i] + stack[size[1]];
  })"};
  for (const auto& [live, shared, bounds] : {std::array{"1", "1", ""},
                                             {"40", "100", ""},
                                             {"70", "9000", ""},
                                             {"130", "1", ""},
                                             {"300", "1", ""},
                                             {"1", "1", "__launch_bounds__(96)"}}) {
    const auto variant = fmt::format("{} values, {} shared {}", live, shared, bounds);
    INFO(variant);
    const auto image =
        gpu.compile(source, {.defines = {{"LIVE", live}, {"SHARED", shared}, {"BOUNDS", bounds}}});
    const auto observe = [&image](const cukiln::Engine& engine) {
      const auto kernel = engine.load(image).kernel("k");
      const auto size = engine.zeros<int>(1);
      kernel(cukiln::threads(1 << 21), size, nullptr);
      const auto used = kernel.resources();
      return fmt::format("{} registers, {} shared, {} local, {} threads, block {}", used.registers,
                         used.shared_bytes, used.local_bytes, used.max_threads_per_block,
                         size.download()[0]);
    };
    CHECK(observe(emulator) == observe(gpu));
  }
}
