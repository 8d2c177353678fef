// Tunes a kernel at the first start, and finds the result stored at the next.
#include <cstdio>
#include <cukiln/cukiln.hpp>

constexpr auto source = R"(
__global__ void __launch_bounds__(BLOCK) add(float* x, float a, int n) {
  for (int item = 0; item < ITEMS; ++item) {
    const int i = (blockIdx.x * ITEMS + item) * BLOCK + threadIdx.x;
    if (i < n) x[i] += a;
  }
})";

int main() try {
  const cukiln::Engine engine;
  const int n = engine.device().emulated ? 1 << 14 : 1 << 24;
  const auto x = engine.zeros<float>(n);

  const auto candidates = cukiln::combinations(
      {{"BLOCK", {64, 256, 1024}}, {"ITEMS", {1, 4}}},
      [](const cukiln::Candidate& c) { return c["BLOCK"] * c["ITEMS"] <= 1024; });
  const auto launch = [n](const cukiln::Candidate& c) {
    return cukiln::Launch{.threads = n / c["ITEMS"], .block = c["BLOCK"]};
  };
  const auto tuning =
      cukiln::tune(engine, {"add.cu", source}, "add",
                   {.candidates = candidates, .launch = launch, .arguments = {x, 1.0F, n}});

  tuning.kernel(tuning.launch, x, 1.0F, n);
  engine.synchronize();
  std::printf("%s: %s, %.1f us\n", tuning.from_file ? "stored" : "tuned",
              to_text(tuning.best).c_str(), tuning.ranking[0].microseconds);
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
