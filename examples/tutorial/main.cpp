#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cukiln/cukiln.hpp>
#include <thread>
#include <vector>

int main(int count, char** words) try {
  const char* file = count > 1 ? words[1] : "scale.cu";
  const int runs = count > 2 ? std::atoi(words[2]) : 1;

  cukiln::Engine engine;
  auto scale = engine.kernel(cukiln::Source::file(file), "scale");
  for (int run = 0; run < runs; ++run) {
    if (run > 0) std::this_thread::sleep_for(std::chrono::seconds(1));
    auto x = engine.upload(std::vector<float>{1, 2, 3, 4});
    scale(cukiln::threads(4), x, 10.0f, 4);
    for (float value : x.download()) std::printf("%g ", value);
    std::printf("\n");
  }
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
