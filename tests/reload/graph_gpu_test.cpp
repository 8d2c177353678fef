#include "support/graph.hpp"
#include "support/live.hpp"

TEST_CASE("a graph keeps the code that it captured, which goes when the graph has gone") {
  test::Live live({.device = "0"});
  REQUIRE(test::call_driver("cuCtxSetCurrent", live.engine.context()) == 0);
  const auto text = [](int value) {
    return test::kernel_storing(fmt::format("{} + big[*out]", value),
                                "__device__ int big[1 << 24];");
  };
  const auto module = live.open(text(1));
  const auto kernel = module.kernel("k");
  const auto out = live.engine.zeros<int>(1);
  const auto stream = live.engine.stream();

  test::Capture capture(stream.handle());
  kernel({.threads = 1, .stream = stream}, out);
  module.reload(text(2)).get();  // The swap must wait for the end of the capture.
  kernel({.threads = 1, .stream = stream}, out);
  capture.end();
  for (const int value : {3, 4}) {
    module.reload(text(value)).get();
    CHECK(live.run(kernel) == value);
  }
  REQUIRE(test::call_driver("cuGraphLaunch", capture.executable, stream.handle()) == 0);
  CHECK(out.download()[0] == 1);

  const auto with_graph = test::free_device_memory(live.engine);
  REQUIRE(test::call_driver("cuGraphExecDestroy", capture.executable) == 0);
  for (const int value : {5, 6}) {
    module.reload(text(value)).get();
    CHECK(live.run(kernel) == value);
  }
  CHECK(test::free_device_memory(live.engine) >= with_graph + (60 << 20));
}
