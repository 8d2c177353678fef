#include "support/support.hpp"

TEST_CASE(
    "a launch into the caller's stream is captured into a graph, which runs while the kernel is "
    "held") {
  const auto engine = test::gpu();
  const auto twice = engine.kernel({"k.cu", "__global__ void k(int* x) { *x *= 2; }"}, "k");
  const auto x = engine.upload(std::vector{1});
  REQUIRE(test::call_driver("cuCtxPushCurrent_v2", engine.context()) == 0);
  CUstream_st* raw = nullptr;
  void* graph = nullptr;
  void* runnable = nullptr;
  REQUIRE(test::call_driver("cuStreamCreate", &raw, 1U) == 0);
  REQUIRE(test::call_driver("cuStreamBeginCapture_v2", raw, 0) == 0);
  twice({.threads = 1, .stream = raw}, x);
  REQUIRE(test::call_driver("cuStreamEndCapture", raw, &graph) == 0);
  REQUIRE(test::call_driver("cuGraphInstantiateWithFlags", &runnable, graph, 0ULL) == 0);
  for (int i = 0; i < 3; ++i) REQUIRE(test::call_driver("cuGraphLaunch", runnable, raw) == 0);
  engine.stream(raw).synchronize();
  CHECK(x.download()[0] == 8);
  test::call_driver("cuGraphExecDestroy", runnable);
  test::call_driver("cuGraphDestroy", graph);
  test::call_driver("cuStreamDestroy_v2", raw);
  test::call_driver("cuCtxPopCurrent_v2", &graph);
}
