#pragma once

#include "support/support.hpp"

namespace test {

/// What the host does with the driver's own calls.
struct Capture {
  explicit Capture(CUstream_st* captured) : stream(captured) {
    REQUIRE(call_driver("cuStreamBeginCapture_v2", stream, 0) == 0);
  }
  void end() {
    void* graph = nullptr;
    REQUIRE(call_driver("cuStreamEndCapture", stream, &graph) == 0);
    REQUIRE(call_driver("cuGraphInstantiateWithFlags", &executable, graph, 0ULL) == 0);
    REQUIRE(call_driver("cuGraphDestroy", graph) == 0);
  }

  CUstream_st* stream;
  void* executable = nullptr;
};

}  // namespace test
