#include <chrono>
#include <thread>

#include "support/graph.hpp"
#include "support/live.hpp"

namespace {

/// A live engine with a stream, in which the host captures graphs.
struct LiveGraphs : test::Live {
  LiveGraphs() : Live({.device = "0"}) {
    REQUIRE(test::call_driver("cuCtxSetCurrent", engine.context()) == 0);
  }

  void* capture(const std::function<void()>& work) const {
    test::Capture capture(stream.handle());
    work();
    capture.end();
    return capture.executable;
  }
  void* capture(const cukiln::Kernel& kernel) const {
    return capture([&] { kernel({.threads = 1, .stream = stream}, out); });
  }
  int replay(void* graph) const {
    REQUIRE(test::call_driver("cuGraphLaunch", graph, stream.handle()) == 0);
    return out.download()[0];
  }
  static void destroy(void* graph) { REQUIRE(test::call_driver("cuGraphExecDestroy", graph) == 0); }
  /// The driver tells that a graph has gone from a thread of its own, a little later.
  static int runs_until_edited(const std::function<int()>& run_once) {
    int runs = 1;
    for (; run_once() < 20000 && runs < 200; ++runs)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return runs;
  }

  const cukiln::Stream stream = engine.stream();
  const cukiln::Buffer<int> out = engine.zeros<int>(1);
};

std::string counting(int version) {
  return test::kernel_storing(fmt::format("{} * 10000 + knob * 100 + ++count", version),
                              "__constant__ int knob;\n__device__ int count;");
}

}  // namespace

TEST_CASE_FIXTURE(LiveGraphs,
                  "a graph keeps the code that it captured, which goes when it has gone") {
  const auto text = [](int value) {
    return test::kernel_storing(fmt::format("{} + big[*out]", value),
                                "__device__ const int big[1 << 24] = {};");
  };
  const auto module = open(text(1));
  const auto kernel = module.kernel("k");
  auto* const first = capture([&] {
    kernel({.threads = 1, .stream = stream}, out);
    module.reload(text(2)).get();  // One graph has one version.
    kernel({.threads = 1, .stream = stream}, out);
  });
  auto* const second = capture(kernel);
  CHECK(replay(second) == 2);
  destroy(second);
  for (const int value : {3, 4}) {
    module.reload(text(value)).get();
    CHECK(run(kernel) == value);
  }
  CHECK(replay(first) == 1);

  engine.synchronize();
  const auto with_graph = test::free_device_memory(engine);
  destroy(first);
  for (const int value : {5, 6}) {
    module.reload(text(value)).get();
    CHECK(run(kernel) == value);
  }
  engine.synchronize();
  CHECK(test::free_device_memory(engine) >= with_graph + (60 << 20));
}

TEST_CASE_FIXTURE(LiveGraphs,
                  "an edit waits while a graph uses the variables, and no write is lost") {
  const auto module = open(counting(1));
  const auto kernel = module.kernel("k");
  const auto knob = module.variable<int>("knob");
  auto* const first = capture(kernel);
  CHECK(replay(first) == 10001);
  save("k.cu", counting(2));
  refuse().is("edit-held").says("captured graph").says("knob").says("destroy");

  auto* const second = capture(kernel);
  knob.set(20);
  for (const int count : {2, 3, 4}) CHECK(replay(second) == 12000 + count);
  CHECK(run(kernel) == 12005);
  destroy(first);
  destroy(second);

  const int runs = runs_until_edited([&] {
    auto* const graph = capture(kernel);
    const int result = replay(graph);
    destroy(graph);
    return result;
  });
  accept();
  auto* const third = capture(kernel);
  CHECK(replay(third) == 22006 + runs);
  knob.set(30);
  CHECK(replay(third) == 23007 + runs);
  CHECK(module.variable<int>("count").get() == 7 + runs);
  destroy(third);
}

TEST_CASE_FIXTURE(LiveGraphs,
                  "a new capture has the new code, and the writes of work that was still queued") {
  const auto slow = [](int version) {
    return counting(version) +
           "__global__ void slow() { for (auto end = clock64() + 200000000; clock64() < end;); "
           "++count; }";
  };
  const auto module = open(slow(1));
  const auto kernel = module.kernel("k");
  const auto other = engine.stream();
  for (int i = 0; i < 5; ++i) module.kernel("slow")({.threads = 1, .stream = other});
  CHECK(module.reload(slow(2)).get().image);
  auto* const graph = capture(kernel);
  CHECK(replay(graph) == 20006);
  destroy(graph);
}

TEST_CASE_FIXTURE(LiveGraphs, "a graph that only copies a variable holds an edit back too") {
  const auto module = open(counting(1));
  const auto count = module.variable<int>("count");
  auto* const graph = capture([&] { out.copy_from_async(count.view(), stream); });
  test::Refusal{module.reload(counting(2)).get().diagnostics.at(0)}.is("edit-held");
  count.set(7);
  CHECK(replay(graph) == 7);
  destroy(graph);
  const int runs = runs_until_edited([&] { return run(module.kernel("k")); });
  CHECK(run(module.kernel("k")) == 20008 + runs);
}
