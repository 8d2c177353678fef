#include <cmath>

#include "support/command.hpp"

TEST_CASE("the run cases give their expected values") {
  test::device();
  int cases = 0;
  for (const auto& path : test::files_under(test::source_path("tests/cases"))) {
    if (!test::has(path.substr(path.rfind("tests/cases")), "/run/") || path.ends_with(".json"))
      continue;
    INFO(path);
    ++cases;
    auto outcome = test::cukiln_json(test::command_of_case(path));
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err, outcome.out);
    auto buffers = test::parse_buffers(outcome.values["/buffers"]);
    for (const auto& [position, expected] :
         test::parse_buffers(test::read(path.substr(0, path.rfind('.')) + ".expected.json"))) {
      REQUIRE(buffers[position].size() == expected.size());
      for (std::size_t i = 0; i < expected.size(); ++i)
        CHECK(std::abs(buffers[position][i] - expected[i]) < 1e-5);
    }
  }
  CHECK(cases == 18);
}

TEST_CASE("a kernel's printf goes to standard error under --json, and before the buffers without") {
  test::device();
  const test::Scratch scratch;
  const test::Words words{
      "run",
      scratch.write("k.cu", "__global__ void k(float* x) { printf(\"hello\\n\"); x[1] = 0.1f; }"),
      "k",
      "--threads",
      "1",
      "--",
      "zeros:2"};
  CHECK(test::cukiln_json(words).err.ends_with("hello\n"));
  CHECK(test::cukiln_command(words).out == "hello\n0: f32[2] 0 0.1\n");
}

TEST_CASE("the first program and the demo run") {
  test::device();
  CHECK(test::run({test::build_path("bin/first_program")}).out == "12\n24\n36\n");
  const auto demo = test::run({test::build_path("bin/demo")});
  for (const auto* phrase : {"pi = 3.14", "error[invalid-ptx]", "error[architecture-mismatch]"})
    CHECK(test::has(demo.out, phrase));
}

TEST_CASE("--seed or CUKILN_SEED chooses the emulator's schedule") {
  test::device();
  const test::Scratch scratch;
  const auto path = scratch.write(
      "k.cu", "__global__ void k(int* x) { x[1 + blockIdx.x] = atomicExch(x, blockIdx.x + 1); }");
  const auto with = [&path](test::Words words, const std::string& seed) {
    words.insert(words.begin(), {"run", path, "k", "--device", "emulator"});
    words.insert(words.end(), {"--grid", "20", "--block", "1", "--", "zeros:21"});
    return test::cukiln_json(words, {"CUKILN_SEED=" + seed});
  };
  const auto five = with({"--seed", "5"}, "").values.at("/buffers");
  CHECK(with({}, "5").values.at("/buffers") == five);
  CHECK(with({"--seed", "5"}, "6").values.at("/buffers") == five);
  CHECK(with({}, "6").values.at("/buffers") != five);
  CHECK(with({}, "random").values.at("/buffers") != with({}, "random").values.at("/buffers"));
  CHECK(test::has(with({}, "five").out, "CUKILN_SEED is 'five'"));
}

TEST_CASE("the command passes on the device's limits") {
  test::device();
  const test::Scratch scratch;
  const auto path =
      scratch.write("k.cu", "__global__ void k(int* x) { *x = malloc(20 << 20) != nullptr; }");
  const auto with = [&path](const std::string& flag, const std::string& bytes) {
    return test::cukiln_command(
        {"run", path, "k", "--device", "emulator", flag, bytes, "--threads", "1", "--", "zeros:1"});
  };
  CHECK(with("--heap", "67108864").out == "0: i32[1] 1\n");
  CHECK(with("--stack", "4096").out == "0: i32[1] 0\n");
  CHECK(test::has(with("--stack", "1048576").err, "stack_bytes is 1048576"));
  CHECK(test::has(with("--printf-buffer", "1000000000000000").err, "printf_bytes is"));
}
