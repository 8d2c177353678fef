#include <cmath>
#include <sstream>

#include "support/command.hpp"

TEST_CASE("the run cases give what nvcc's builds gave") {
  test::gpu();
  int cases = 0;
  for (const auto& path : test::files_under(test::source_path("tests/cases/run"))) {
    if (!path.ends_with(".cu")) continue;
    INFO(path);
    ++cases;
    const auto text = test::read(path);
    std::istringstream first_line(
        text.substr(text.find(':') + 1, text.find('\n') - text.find(':')));
    test::Words words{"run", path};
    for (std::string word; first_line >> word;) words.push_back(word);
    auto outcome = test::cukiln_json(words);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.out);
    auto buffers = test::parse_buffers(outcome.values["/buffers"]);
    for (const auto& [position, expected] :
         test::parse_buffers(test::read(path.substr(0, path.size() - 2) + "expected.json"))) {
      REQUIRE(buffers[position].size() == expected.size());
      for (std::size_t i = 0; i < expected.size(); ++i)
        CHECK(std::abs(buffers[position][i] - expected[i]) < 1e-5);
    }
  }
  CHECK(cases == 5);
}

TEST_CASE("a kernel's printf goes to standard error under --json, and before the buffers without") {
  test::gpu();
  const test::Scratch scratch;
  const test::Words words{
      "run",
      scratch.write("k.cu", "__global__ void k(float* x) { printf(\"hello\\n\"); x[1] = 0.1f; }"),
      "k",
      "--threads",
      "1",
      "--",
      "zeros:2"};
  CHECK(test::cukiln_json(words).err == "hello\n");
  CHECK(test::cukiln_command(words).out == "hello\n0: f32[2] 0 0.1\n");
}

TEST_CASE("the first program, the demo and doctor run") {
  test::gpu();
  CHECK(test::run({test::build_path("bin/first_program")}).out == "12\n24\n36\n");
  CHECK(test::cukiln_command({"doctor"}).status == 0);
  const auto demo = test::run({test::build_path("bin/demo")});
  for (const auto* phrase : {"pi = 3.141", "error[invalid-ptx]", "error[architecture-mismatch]"})
    CHECK(test::has(demo.out, phrase));
}
