// Draws heights from a normal distribution.
#include <cstdio>
#include <cukiln/kernels.hpp>

int main() try {
  const cukiln::Engine engine;
  const cukiln::Random<float> random(engine);

  constexpr int count = 500'000;
  const auto heights = engine.allocate<float>(count);
  random.normal(heights, 170, 10, {.seed = 42});
  double total = 0;
  double tall = 0;
  for (const float height : heights.download()) {
    total += height;
    tall += height > 180 ? 1 : 0;
  }
  std::printf("mean %.1f, share above 180: %.2f\n", total / count, tall / count);
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
