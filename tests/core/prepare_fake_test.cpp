#include <cstdlib>

#include "support/numbers.hpp"

TEST_CASE("GPUs of one architecture share code, unless it reads a fact in which they differ") {
  setenv("FAKE_GPUS", "90/132,90/114,80/108,90/132", 1);
  const test::Scratch scratch;
  const std::vector<cukiln::Job> jobs{{test::storing("1")},
                                      {test::storing("CUKILN_MAX_THREADS_PER_BLOCK")},
                                      {test::storing("CUKILN_MULTIPROCESSORS")}};
  for (const std::size_t misses : {2 + 2 + 3, 0}) {  // The second time, all is on disk.
    const auto prepared = cukiln::prepare_devices(jobs, {.cache = {.directory = scratch.path()}});
    std::vector<int> numbers;
    for (const auto& [engine, modules] : prepared) {
      numbers.push_back(engine.device().index);
      for (const auto& module : modules) numbers.push_back(test::stored_number(module.image()));
    }
    CHECK(numbers ==
          std::vector{0, 1, 1024, 132, 1, 1, 1024, 114, 2, 1, 1024, 108, 3, 1, 1024, 132});
    CHECK(prepared[0].engine.cache_counts().misses == misses);
  }
}
