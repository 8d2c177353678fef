#pragma once

#include "support/kernels.hpp"

namespace test {

/// Doubles `x` in place, after WORK idle steps.
inline const cukiln::Source doubling{"double.cu", R"(
__global__ void k(int* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  static volatile int idle; for (int step = 0; step < WORK; ++step) n += idle;
  if (i < n) x[i] *= 2;
}
)"};

/// A tuning of `doubling`, with a file of its own. WORK=0 is by far the fastest.
struct TuningSetUp {
  explicit TuningSetUp(const cukiln::Engine& on) : engine(on) {}

  cukiln::Tuning tune(const cukiln::Source& source = doubling) const {
    return cukiln::tune(engine, source, "k", options);
  }

  cukiln::Engine engine;
  Scratch scratch;
  std::vector<int> input = tabulate(100, [](int i) { return i + 1; });
  cukiln::Buffer<int> x = engine.upload(input);
  cukiln::TuneOptions options{
      .candidates = cukiln::combinations({{"WORK", {20'000, 0}}}),
      .launch = [](const cukiln::Candidate&) { return cukiln::threads(100); },
      .arguments = {x, 100},
      .budget_seconds = 0,
      .file = scratch.path("results/tuning.json")};
};

}  // namespace test
