#include "support/command.hpp"

namespace {

/// WORK=1 writes far out of bounds, and WORK=2 gets a wrong result.
constexpr auto tunable = R"(
template <int block> __global__ void k(float* x, int n) {
  const int i = blockIdx.x * block + threadIdx.x;
  static volatile int idle; for (int step = 0; step < WORK; ++step) n += idle;
  if (i < n) x[i + (WORK == 1 ? 1L << 36 : 0)] += WORK == 2 ? 1.5f : 1;
})";

struct TuneCommand {
  test::Words with(const test::Words& options) const {
    test::Words words{"tune", source, "k<BLOCK>", "--tuning-file", scratch.path("tuning.json")};
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), {"--", "iota:100", "100"});
    return words;
  }

  test::Scratch scratch;
  std::string source = scratch.write("k.cu", tunable);
};

}  // namespace

TEST_CASE("tune reports the best and the rejected, and then has them stored") {
  test::device();
  const TuneCommand command;
  const auto words =
      command.with({"--vary", "BLOCK=64,2048", "--vary", "WORK=20000, 1,2,0", "--require",
                    "BLOCK < 100 || WORK == 0", "--grid", "(100+BLOCK-1)/BLOCK", "--block", "BLOCK",
                    "--save", "0=" + command.scratch.path("x.npy")});
  for (const auto* from_file : {"false", "true"}) {
    auto outcome = test::cukiln_json(words);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.out, outcome.err);
    auto& values = outcome.values;
    CHECK(values["/from_file"] == from_file);
    CHECK(values["/best"] == R"({"BLOCK":"64","WORK":"0"})");
    CHECK(values["/ranking/1/values/WORK"] == "\"20000\"");
    CHECK(values["/rejected/0/values/WORK"] == "\"1\"");
    CHECK(values["/rejected/1/diagnostics/0/code"] == "\"wrong-output\"");
    CHECK(values["/rejected/2/diagnostics/0/code"] == "\"invalid-launch\"");
    CHECK(values["/buffers/0"].ends_with("99.0,100.0]"));
    CHECK(test::has(outcome.err, "[5/5] BLOCK=2048 WORK=0: rejected") == (*from_file == 'f'));
  }
  const auto table = test::cukiln_command(words).out;
  for (const auto* phrase :
       {"1.00  BLOCK=64 WORK=0\n   2 ", "rejected BLOCK=64 WORK=2: [wrong-output]",
        "best: BLOCK=64 WORK=0", "read from"})
    CHECK_MESSAGE(test::has(table, phrase), table);
}

TEST_CASE("tune tells a wrong command line from a wrong source") {
  test::device();
  const TuneCommand command;
  const auto refusal = [&](test::Words options, int status) {
    options.insert(options.end(), {"--threads", "100"});
    return test::cukiln_json(command.with(options)).refusal(status);
  };
  refusal({}, 2).says("--vary");
  refusal({"--vary", "BLOCK"}, 2).says("lacks a value");
  refusal({"--vary", "BLOCK=1,,2"}, 2).says("lacks a value");
  refusal({"--vary", "BLOCK=32", "--block", "BLOK"}, 2).says("no value for 'BLOK'");
  refusal({"--vary", "BLOCK=32", "--require", "BLOCK>32"}, 2).says("no combination");
  refusal({"--vary", "BLOCK=32,64"}, 1).at("k.cu", 4).says("WORK");
}
