#include "support/kernels.hpp"

namespace {

cukiln::Job job_answering(const std::string& value) {
  return {{"k.cu", "__global__ void answer(int* out, int n) { *out = " + value + "; }"}};
}

}  // namespace

TEST_CASE("devices of mixed architectures are prepared with one compile for each target") {
  const test::Scratch scratch;
  for (const bool caches : {false, true}) {
    const auto prepared = cukiln::prepare_devices(
        {job_answering("__CUDA_ARCH__ + n"), job_answering("CUKILN_MULTIPROCESSORS")},
        {.device = "emulator:sm_80, emulator,emulator:sm_80,emulator:sm_75",
         .cache = {.enabled = caches, .directory = scratch.path()}});
    std::vector<int> answers;
    for (const auto& [engine, modules] : prepared) {
      for (const auto& module : modules) answers.push_back(test::run_answer(engine, module));
    }
    // An A100, an H100 and a T4.
    CHECK(answers == std::vector{806, 108, 906, 132, 806, 108, 756, 40});
    CHECK(prepared[0].engine.cache_counts().misses == 6);
  }
}

TEST_CASE("preparing reports a job that fails on one device, and a wrong list") {
  const cukiln::Job old_only{{"k.cu", "#if __CUDA_ARCH__ > 800\n#error too new\n#endif"}};
  REFUSAL(cukiln::prepare_devices({old_only}, {.device = "emulator:sm_80,emulator"})).at("k.cu", 2);
  REFUSAL(cukiln::prepare_devices({}, {.device = "emulator,"})).is("invalid-option").says("empty");
  REFUSAL(cukiln::prepare_devices({}, {.device = "emulator,gpu"})).says("'gpu' is not a device");
  CHECK(cukiln::Engine({.device = "emulator:sm_80,emulator"}).device().architecture == "sm_80");
}
