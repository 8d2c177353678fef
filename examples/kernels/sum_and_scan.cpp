// Finds where each group starts when groups of these sizes are laid end to end.
#include <cstdio>
#include <cukiln/kernels.hpp>
#include <vector>

int main() try {
  const cukiln::Engine engine;
  const cukiln::Sum<int> sum(engine);
  const cukiln::Scan<int> scan(engine);

  const auto sizes = engine.upload(std::vector{3, 1, 4, 1, 5, 9, 2, 6});
  const auto starts = engine.allocate<int>(sizes.size());
  scan.exclusive(sizes, starts);
  std::printf("%d items, starting at", sum(sizes));
  for (const int start : starts.download()) std::printf(" %d", start);
  std::puts("");
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
