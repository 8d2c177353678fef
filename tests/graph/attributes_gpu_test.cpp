#include "support/blocker.hpp"
#include "support/graph.hpp"

namespace {

/// Runs launches directly, or as a graph.
struct EitherWay {
  template <class... Arguments>
  void queue(const cukiln::Kernel& kernel, cukiln::Launch launch, const Arguments&... arguments) {
    if (in_graph) {
      last = graph.add(kernel, launch, arguments...);
      return;
    }
    launch.stream = stream;
    kernel(launch, arguments...);
  }
  void run() const {
    graph.launch(stream);
    stream.synchronize();
  }

  const cukiln::Engine engine = test::gpu();
  const cukiln::Stream stream = engine.stream();
  const cukiln::Graph graph = engine.graph();
  bool in_graph = false;
  cukiln::Graph::Node last;
};

#define EITHER_WAY()      \
  SUBCASE("directly") {}  \
  SUBCASE("in a graph") { \
    in_graph = true;      \
  }

}  // namespace

TEST_CASE_FIXTURE(EitherWay,
                  "a dependent launch starts early, and sees all results after its wait") {
  if (!engine.device().cluster_launch) return;
  EITHER_WAY()
  const auto module = engine.module({"k.cu", R"(
__global__ void first(volatile int* x) {
  cudaTriggerProgrammaticLaunchCompletion();
  for (int i = 0; i < 20000 && x[0] == 0; ++i) __nanosleep(100000);
  x[1] = x[0];
}
__global__ void second(volatile int* x, int value) {
  x[0] = value;
  cudaGridDependencySynchronize();
  x[2] = x[1] + 1;
})"});
  const auto x = engine.zeros<int>(3);
  const auto second = module.kernel("second");
  queue(module.kernel("first"), {.grid = 1, .block = 1}, x);
  queue(second, {.grid = 1, .block = 1, .dependent = true}, x, 5);
  run();
  CHECK(x.download() == std::vector{5, 5, 6});
  if (!in_graph) return;
  x.zero();
  graph.set_argument(last, 1, 7);
  run();
  CHECK(x.download() == std::vector{7, 7, 8});
}

TEST_CASE_FIXTURE(EitherWay, "clusters of 16 blocks, and cooperative grids") {
  if (!engine.device().cluster_launch) return;
  EITHER_WAY()
  const auto module = engine.module({"k.cu", R"(#include <cooperative_groups.h>
__global__ void size(int* x, int add) { *x = cooperative_groups::this_cluster().num_blocks() + add; }
__global__ void meet(int* x) {
  atomicAdd(x, 1);
  cooperative_groups::this_grid().sync();
  x[1] = x[0];
})"});
  const auto x = engine.zeros<int>(3);
  const auto size = module.kernel("size");
  queue(module.kernel("meet"), {.grid = 8, .block = 32, .cooperative = true}, x);
  queue(size, {.grid = 32, .block = 32, .shared_bytes = 100'000, .cluster = 16}, x.subview(2, 1),
        0);
  run();
  CHECK(x.download() == std::vector{256, 256, 16});
  REFUSAL(queue(size, {.grid = {8, 4}, .block = 32, .cluster = {8, 4}}, x, 0))
      .says("32 blocks exceeds the 16");
  if (!in_graph) return;
  graph.set_argument(last, 1, 100);
  run();
  CHECK(x.download() == std::vector{512, 512, 116});
  graph.add(module.kernel("meet"), {.grid = 100'000, .block = 32, .cooperative = true}, x);
  REFUSAL(run()).says("100000 blocks exceeds");
}

TEST_CASE_FIXTURE(EitherWay, "the driver gets a launch's priority, carveout and L2 window") {
  const auto kernel = engine.kernel({"k.cu", "__global__ void k(int* x) { ++*x; }"}, "k");
  const auto x = engine.zeros<int>(1024);
  engine.reserve_l2(1 << 20);
  const cukiln::Launch launch{.threads = 1,
                              .priority = -1,
                              .carveout_bytes = engine.device().shared_bytes_per_multiprocessor / 2,
                              .l2_window = cukiln::l2_window(x, 0.5F)};
  REQUIRE(test::call_driver("cuCtxSetCurrent", engine.context()) == 0);
  REQUIRE(test::call_driver("cuStreamBeginCapture_v2", stream.handle(), 0) == 0);
  queue(kernel, launch, x);
  void* captured = nullptr;
  REQUIRE(test::call_driver("cuStreamEndCapture", stream.handle(), &captured) == 0);
  void* node = nullptr;
  std::size_t count = 1;
  REQUIRE(test::call_driver("cuGraphGetNodes", captured, &node, &count) == 0);
  const auto attribute = [node](int id) {
    std::array<std::uint64_t, 8> value{};
    CHECK(test::call_driver("cuGraphKernelNodeGetAttribute", node, id, value.data()) == 0);
    return value;
  };
  CHECK(static_cast<int>(attribute(8)[0]) == -1);
  CHECK(static_cast<int>(attribute(14)[0]) == 50);
  CHECK(attribute(1)[0] == reinterpret_cast<std::uintptr_t>(x.data()));
  CHECK(attribute(1)[1] == 4096);
  test::call_driver("cuGraphDestroy", captured);
  queue(kernel, launch, x);
  in_graph = true;
  queue(kernel, launch, x);
  run();
  CHECK(x.download()[0] == 2);
}

TEST_CASE_FIXTURE(EitherWay,
                  "a graph is made, changed and dropped without a wait, and can be captured") {
  const test::Blocker blocker(engine);
  const auto add =
      engine.kernel({"k.cu", "__global__ void k(int* x, const int* y) { *x += *y; }"}, "k");
  const auto x = engine.zeros<int>(1);
  REQUIRE(test::call_driver("cuCtxSetCurrent", engine.context()) == 0);
  auto own = engine.graph();
  const auto node = own.add(add, cukiln::threads(1), x, engine.upload(std::vector{1}));
  blocker.hold(stream);
  own.launch(stream);
  own.set_argument(node, 1, engine.upload(std::vector{10}));
  own.launch(stream);
  const auto other = engine.stream();
  test::Capture capture(other.handle());
  own.launch(other);
  own = {};
  capture.end();
  CHECK(blocker.is_holding());
  blocker.release();
  engine.release_memory();
  const auto churn = engine.zeros<int>(1);
  REQUIRE(test::call_driver("cuGraphLaunch", capture.executable, other.handle()) == 0);
  CHECK(x.download()[0] == 21);
  test::call_driver("cuGraphExecDestroy", capture.executable);
}
