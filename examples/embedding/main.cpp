// Its kernels are files that the build embeds. With CUKILN_RELOAD=1 it follows those files.
#include <cukiln/cukiln.hpp>

#include <cstdio>
#include <vector>

#include "app_kernels.hpp"

int main() try {
  const cukiln::Engine engine;
  const auto scale = engine.kernel(app_kernels::scale_cu(), "scale");
  const auto x = engine.upload(std::vector{1, 2, 3});
  scale({.grid = 1, .block = 3}, x);
  for (const int value : x.download()) std::printf("%d\n", value);
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
