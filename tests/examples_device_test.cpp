#include "support/command.hpp"

TEST_CASE("the examples of specializing, tuning and the shipped kernels run") {
  test::device();
  const test::Scratch scratch;
  const auto output_of = [&](const std::string& name) {
    const auto outcome = test::run({test::build_path("bin/example_" + name)},
                                   {"CUKILN_TUNING_FILE=" + scratch.path("tuning.json")});
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.out;
  };
  CHECK(output_of("sum_and_scan") == "31 items, starting at 0 3 4 8 9 14 23 25\n");
  // (2^128 - 1)^2 = 2^256 - 2^129 + 1.
  CHECK(output_of("multiply") == std::string(31, 'f') + "e" + std::string(31, '0') + "1\n");
  CHECK(output_of("random").starts_with("mean 170.0, share above 180: 0.16"));
  CHECK(test::has(output_of("random_walks"), "exactly 12.5"));
  CHECK(output_of("embedding") == "2\n4\n6\n");
  CHECK(output_of("resample") == "0 0.25 0.75 1\n");
  CHECK(test::has(output_of("every_gpu"), "multiprocessors: 0.5 1 1.5\n"));
  CHECK(test::has(output_of("tune"), "tuned"));
  CHECK(test::has(output_of("tune"), "stored"));
}

TEST_CASE("the fluid's graph follows an edit, and computes what its launches do") {
  test::device();
  const auto outcome = test::run({test::build_path("bin/fluid"), "bench", "2"});
  CHECK_MESSAGE(test::has(outcome.out, "6 steps; the graph followed the edit"), outcome.out,
                outcome.err);
  CHECK(test::has(test::run({test::build_path("bin/fluid"), "2"}).out, "Step 2 on"));
}
