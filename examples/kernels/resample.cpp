// Stretches an image of two pixels to four.
#include <cstdio>
#include <cukiln/kernels.hpp>
#include <vector>

int main() try {
  const cukiln::Engine engine;
  const cukiln::Resampler resample(engine, std::vector<float>{0, 1},
                                   {.width = 2, .height = 1, .filter = cukiln::Filter::linear});

  const auto output = engine.allocate<float>(4);
  resample(output, {.width = 4, .height = 1});
  const auto pixels = output.download();
  std::printf("%g %g %g %g\n", pixels[0], pixels[1], pixels[2], pixels[3]);
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
