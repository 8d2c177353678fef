#include <map>
#include <stdexcept>
#include <thread>

#include "support/tuning.hpp"

namespace {

std::map<std::string, test::Refusal> rejections_in(const cukiln::Tuning& tuning) {
  std::map<std::string, test::Refusal> refusals;
  for (const auto& trial : tuning.rejected)
    refusals[cukiln::to_text(trial.candidate)] = {trial.diagnostics.at(0)};
  return refusals;
}

const cukiln::Source by_kind{"kinds.cu", R"(
__global__ void k(int* x, int n) {
  static_assert(KIND != 1, "no such kind");
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  static volatile int idle; for (int step = 0; step < (KIND == 0 ? 20000 : 0); ++step) n += idle;
  if (i < n) x[i] *= KIND == 3 && i == 99 ? 3 : 2;
})"};

}  // namespace

TEST_CASE("the fastest right candidate wins, the others are explained, and buffers stay") {
  test::TuningSetUp set_up(test::device());
  const auto stream = set_up.engine.stream();
  std::vector<std::string> seen;
  set_up.options.candidates = cukiln::combinations({{"KIND", {1, 2, 0, 3, 4}}});
  set_up.options.launch = [&](const cukiln::Candidate& candidate) {
    return cukiln::Launch{
        .threads = 100, .block = candidate["KIND"] == 2 ? 2048 : 64, .stream = stream};
  };
  set_up.options.progress = [&](const cukiln::Trial& trial) {
    seen.push_back(to_text(trial.candidate));
  };
  const auto tuning = set_up.tune(by_kind);

  CHECK(tuning.best["KIND"] == 4);
  REQUIRE(tuning.ranking.size() == 2);
  CHECK(tuning.ranking[0].microseconds > 0);
  CHECK(tuning.ranking[1].candidate["KIND"] == 0);
  auto refusals = rejections_in(tuning);
  CHECK(refusals.size() == 3);
  refusals["KIND=1"].is("compile-error").at("kinds.cu", 3);
  refusals["KIND=2"].is("invalid-launch");
  refusals["KIND=3"].is("wrong-output").says("in argument 0, number 99 is 300, not 200");
  CHECK(seen.size() == 5);
  CHECK(tuning.warnings.empty());
  CHECK(set_up.x.download() == set_up.input);

  tuning.kernel(tuning.launch, set_up.x, 100);
  CHECK(set_up.x.download()[99] == 200);
}

TEST_CASE("the user's reference overrules the first candidate") {
  test::TuningSetUp set_up(test::device());
  set_up.options.candidates = cukiln::combinations({{"KIND", {3, 4}}});
  set_up.options.reference = [&] {
    auto values = set_up.x.download();
    for (auto& value : values) value *= 2;
    set_up.x.upload(values);
  };
  CHECK(rejections_in(set_up.tune(by_kind)).at("KIND=3").diagnostic.code == "wrong-output");
  CHECK(set_up.x.download() == set_up.input);

  set_up.options.retune = true;
  set_up.options.reference = [&] { set_up.x.zero(); };
  REFUSAL(set_up.tune(by_kind)).is("wrong-output").says("with KIND=3").says("no candidate works");
  set_up.options.reference = [&] {
    set_up.x.zero();
    throw std::logic_error("the host's own");
  };
  CHECK_THROWS_AS(set_up.tune(by_kind), std::logic_error);
  CHECK(set_up.x.download() == set_up.input);
}

TEST_CASE("scratch, other buffers and variables take part, and a raw pointer is refused") {
  test::TuningSetUp set_up(test::device());
  auto& options = set_up.options;
  const cukiln::Source source{"k.cu", R"(
__constant__ int factor;
__global__ void k(int* x, int* scratch) { *scratch = KIND; *x *= factor + (KIND == 2); })"};
  const auto scratch = set_up.engine.zeros<int>(1);
  options.candidates = cukiln::combinations({{"KIND", {0, 1, 2}}});
  options.launch = [](const cukiln::Candidate&) { return cukiln::Launch{.grid = 1, .block = 1}; };
  options.arguments = {set_up.x.data(), scratch};
  options.set_up = [](const cukiln::Module& module, const cukiln::Candidate&) {
    module.variable<int>("factor").set(5);
  };
  REFUSAL(set_up.tune(source)).is("invalid-argument").says("argument 0 is a raw pointer");

  options.other_buffers = {set_up.x};
  options.scratch = {1};
  const auto tuning = set_up.tune(source);
  CHECK(tuning.ranking.size() == 2);
  rejections_in(tuning)["KIND=2"].says("in other_buffers[0], number 0 is 6, not 5");
  CHECK(set_up.x.download() == set_up.input);
  CHECK(scratch.download()[0] == 0);
  CHECK(set_up.tune(source).kernel.module().variable<int>("factor").get() == 5);
}

TEST_CASE("a budget that runs out leaves a result and a warning") {
  test::TuningSetUp set_up(test::device());
  set_up.options.budget_seconds = 0.001;
  set_up.options.progress = [](const cukiln::Trial&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  };
  const auto tuning = set_up.tune();
  CHECK(tuning.best["WORK"] == 20'000);
  CHECK(tuning.untried == 1);
  test::Refusal{tuning.warnings.at(0)}.is("incomplete-tuning").says("1 of 2 candidates untried");
}

TEST_CASE("a reference that changes nothing is pointed out, and wrong options are refused") {
  test::TuningSetUp set_up(test::device());
  set_up.x.zero();
  test::Refusal{set_up.tune().warnings.at(0)}.says("changes no buffer");
  const auto refusal_with = [&](const std::function<void(cukiln::TuneOptions&)>& change) {
    auto options = set_up.options;
    change(options);
    return REFUSAL(cukiln::tune(set_up.engine, test::doubling, "k", options)).is("invalid-option");
  };
  refusal_with([](auto& options) { options.candidates.clear(); }).says("no candidate");
  refusal_with([](auto& options) { options.launch = nullptr; }).says("needs a launch");
  refusal_with([](auto& options) { options.scratch = {2}; }).says("no argument 2");
  refusal_with([](auto& options) { options.tolerance = -1; }).says("tolerance");
}
