// When a winner counts as verified.
#include "support/tuning.hpp"

namespace {
namespace verified {

/// Doubles `x`. With FAST=1 it is quick, and `fast_flaw` says which elements it then gets wrong.
cukiln::Source doubling_but(const std::string& fast_flaw, const std::string& head = "") {
  return {"k.cu", head + R"(
    __global__ void k(int* x, int n) {
      static volatile int idle; for (int step = 0; step < (FAST ? 0 : 20000); ++step) n += idle;
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n && !(FAST && ()" +
                      fast_flaw + "))) x[i] *= 2; }"};
}

struct SetUp : test::TuningSetUp {
  SetUp() : TuningSetUp(test::device()) {
    options.candidates = cukiln::combinations({{"FAST", {0, 1}}});
  }

  /// Counts the times that it is asked.
  void double_on_host(int n) {
    options.reference = [this, n] {
      ++references;
      auto values = x.download();
      for (int i = 0; i < n; ++i) values[i] *= 2;
      x.upload(values);
    };
  }

  int references = 0;
};

}  // namespace verified
}  // namespace

TEST_CASE_FIXTURE(verified::SetUp, "a winner on zeros is not used, and is checked on real data") {
  const auto lazy = verified::doubling_but("i % 64 != 0");
  const auto right = verified::doubling_but("false");
  x.zero();
  for (const auto& source : {lazy, lazy, right}) {
    const auto blind = tune(source);
    CHECK(blind.best["FAST"] == 0);
    CHECK(blind.ranking.at(0).candidate["FAST"] == 1);
    test::Refusal{blind.warnings.at(0)}.says("nothing could be verified");
  }
  x.upload(input);
  const auto again = tune(lazy);
  CHECK((!again.from_file && again.best["FAST"] == 0 && again.rejected.size() == 1));
  const auto checked = tune(right);
  CHECK((checked.from_file && checked.best["FAST"] == 1 && checked.warnings.empty()));
  CHECK(x.download() == input);
}

TEST_CASE_FIXTURE(verified::SetUp, "other integers get one check, unless the problem has a name") {
  const auto drops_tail = verified::doubling_but("i >= n / 4 * 4");
  const auto with = [&](int n) {
    options.arguments = {x, n};
    double_on_host(n);
    return tune(drops_tail);
  };
  CHECK(with(100).best["FAST"] == 1);
  for (const int n : {100, 96, 96, 100}) CHECK(with(n).from_file);
  CHECK(references == 2);
  CHECK(with(99).best["FAST"] == 0);

  options.problem = "about 100";
  CHECK(with(100).best["FAST"] == 1);
  references = 0;
  CHECK(with(96).from_file);
  CHECK(references == 0);
}

TEST_CASE_FIXTURE(verified::SetUp, "so does an integer that set_up gives a variable") {
  const auto drops_tail = verified::doubling_but("size % 4 != 0", "__constant__ int size;");
  int size = 100;
  options.set_up = [&size](const cukiln::Module& module, const cukiln::Candidate&) {
    module.variable<int>("size").set(size);
  };
  CHECK(tune(drops_tail).best["FAST"] == 1);
  size = 99;
  CHECK(tune(drops_tail).best["FAST"] == 0);
}

TEST_CASE_FIXTURE(verified::SetUp, "a first candidate that writes NaN is no reference") {
  const auto out = engine.zeros<float>(100);
  const auto with_nan = [](const std::string& where) {
    return cukiln::Source{
        "k.cu", "__global__ void k(float* x) { int i = threadIdx.x; if (i < 100) x[i] = " + where +
                    " ? nanf(\"\") : 1 + FAST * 1e-6f; }"};
  };
  options.arguments = {out};
  REFUSAL(tune(with_nan("!FAST")))
      .is("wrong-output")
      .says("FAST=0")
      .says("nothing but NaN to argument 0");
  REFUSAL(tune(with_nan("!FAST && i > 50"))).is("wrong-output").says("cannot be the reference");
  CHECK(tune(with_nan("i > 50")).ranking.size() == 2);
  CHECK(out.download() == std::vector<float>(100));
}

TEST_CASE_FIXTURE(verified::SetUp, "a macro that nothing reads is pointed out") {
  options.candidates =
      cukiln::combinations({{"FAST", {0, 1}}, {"BLOK", {32, 64}}, {"BLOCK", {32, 64}}});
  options.launch = [](const cukiln::Candidate& c) {
    return cukiln::Launch{.threads = 100, .block = c["BLOCK"]};
  };
  const auto tuning = tune(verified::doubling_but("false"));
  REQUIRE(tuning.warnings.size() == 1);
  test::Refusal{tuning.warnings[0]}.is("incomplete-tuning").says("'BLOK' is varied");
}

TEST_CASE_FIXTURE(verified::SetUp, "mending a rejected candidate's header tunes again") {
  const auto source = cukiln::Source::file(scratch.write(
      "k.cu", verified::doubling_but(
                  "FLAW", "#if FAST\n#include \"fast/flaw.cuh\"\n#else\n#define FLAW 0\n#endif")
                  .content()));
  CHECK(tune(source).rejected.at(0).diagnostics.at(0).code == "missing-header");
  for (const auto* text : {"oops", "#define FLAW 1"}) {
    CHECK(tune(source).from_file);
    scratch.write("fast/flaw.cuh", text);
    const auto tuning = tune(source);
    CHECK((!tuning.from_file && tuning.best["FAST"] == 0));
  }
  scratch.write("fast/flaw.cuh", "#define FLAW 0");
  CHECK(tune(source).best["FAST"] == 1);
}

TEST_CASE_FIXTURE(verified::SetUp, "the launch of code that is compiled already can be tuned") {
  const auto image = test::compile(test::doubling, {.defines = {{"WORK", 0}}}, "compute_75");
  options.candidates = cukiln::combinations({{"BLOCK", {32, 64}}});
  options.launch = [](const cukiln::Candidate& c) {
    return cukiln::Launch{.threads = 100, .block = c["BLOCK"]};
  };
  if (test::has(image.ptx().at(0), "__cukiln_checked_")) return;  // That cannot be compiled again.
  CHECK(tune({"k.ptx", image.ptx().at(0)}).ranking.size() == 2);
}
