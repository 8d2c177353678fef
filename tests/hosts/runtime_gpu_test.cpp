#include <filesystem>

#include "support/command.hpp"

TEST_CASE("a host of the runtime API passes its memory and stream, and captures the launches") {
  test::gpu();
  const auto program = test::build_path("bin/example_cuda_runtime");
  if (!std::filesystem::exists(program)) test::skip("the CUDA runtime was not found");
  for (const char* checked : {"CUKILN_CHECKED=0", "CUKILN_CHECKED=1"}) {
    const auto outcome = test::run({program}, {checked});
    INFO(checked, ": ", outcome.err);
    CHECK(outcome.status == 0);
    CHECK(outcome.out == "2 nodes, 10 replays: 0 30 ... 2999970\n");
  }
}
