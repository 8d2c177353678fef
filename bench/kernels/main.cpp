// The shipped kernels against their peers and their floors. Arguments choose the parts to run.
#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string_view>

#include "../measure.hpp"
#include "bench.hpp"

namespace bench {

Gpu::Gpu() : input(engine.allocate<float>(2 * count)), output(engine.allocate<float>(2 * count)) {
  cukiln::Random<float>(engine).uniform(input);
  const auto copy = [this] { output.subview(0, count).copy_from_async(input.subview(0, count)); };
  copy_bytes_a_microsecond = 2.0 * count * sizeof(float) / time({copy})[0];
}

std::vector<double> Gpu::time(const std::vector<std::function<void()>>& works, int calls) const {
  const auto stream = engine.stream(nullptr);
  std::vector<std::vector<double>> times(works.size());
  for (int round = 0; round < 15; ++round) {
    for (std::size_t i = 0; i < works.size(); ++i) {
      works[i]();
      const auto start = stream.record();
      for (int call = 0; call < calls; ++call) works[i]();
      times[i].push_back(1000 * stream.record().milliseconds_since(start) / calls);
    }
  }
  std::vector<double> medians(works.size());
  std::transform(times.begin(), times.end(), medians.begin(), median);
  return medians;
}

cukiln::Source source_at(const std::string& path) {
  return cukiln::Source::file(SOURCE_DIR "/" + path);
}

void require(bool is_right, const std::string& what) {
  if (!is_right) throw std::runtime_error(what + " is wrong");
}

}  // namespace bench

int main(int count, char** words) try {
  using namespace bench;
  const Gpu gpu;
  std::printf("%s: a copy moves %.0f GB/s\n", gpu.engine.device().name.c_str(),
              gpu.copy_bytes_a_microsecond / 1e3);
  const std::vector<std::pair<std::string_view, void (*)(const Gpu&)>> parts{
      {"sum", measure_sum},       {"scan", measure_scan},   {"multiply", measure_multiply},
      {"random", measure_random}, {"walks", measure_walks}, {"resample", measure_resample},
      {"tuning", measure_tuning}};
  for (const auto& [name, measure] : parts) {
    if (count == 1 || std::count(words + 1, words + count, name) > 0) measure(gpu);
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
