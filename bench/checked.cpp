// What checked launches cost, against none and against compute-sanitizer's memcheck.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cukiln/cukiln.hpp>
#include <cukiln/kernels.hpp>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "kernels/poisson.hpp"
#include "measure.hpp"

namespace {

constexpr std::array names{"saxpy of 2^26",        "scan of 2^26",         "multiply, 256 bits",
                           "multiply, 1,024 bits", "multiply, 4,096 bits", "256 walks from 10^6"};
using Times = std::array<double, names.size()>;

Times measure(int rounds) {
  constexpr std::size_t count = 1 << 26;
  const cukiln::Engine engine({.device = "0"});
  const auto stream = engine.stream(nullptr);
  const auto time = [&](const auto& work) {
    std::vector<double> times(rounds);
    for (auto& time : times) {
      work();  // So that the GPU is busy while the next is queued.
      const auto start = stream.record();
      work();
      time = stream.record().milliseconds_since(start);
    }
    return bench::median(times);
  };
  const auto saxpy = engine.kernel({"saxpy.cu", R"(
__global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
})"},
                                   "saxpy");
  const auto x = engine.allocate<float>(count);
  const auto y = engine.zeros<float>(count);
  cukiln::Random<float>(engine).uniform(x);
  const cukiln::Scan<float> scan(engine);
  const auto multiply = [&](int bits) {
    const cukiln::Multiplier multiplier(engine, bits);
    const auto limbs = x.as<std::uint32_t>();
    return time([&] {
      multiplier(limbs.subview(0, count / 2), limbs.subview(count / 2, count / 2),
                 y.as<std::uint32_t>());
    });
  };
  const bench::System system;
  const cukiln::RandomWalkSolver solver(engine, {system.starts, system.columns, system.values});
  return {time([&] { saxpy({.threads = count, .block = 256}, 2.0F, x, y, count); }),
          time([&] { scan.exclusive(x, y); }),
          multiply(256),
          multiply(1024),
          multiply(4096),
          time([&] { solver.solve(system.b, {.walks = 256}); })};
}

/// This program again, which writes its times to a file.
Times measure_under_memcheck() {
  const auto file =
      std::filesystem::temp_directory_path() / ("cukiln-memcheck-" + std::to_string(getpid()));
  const auto self = std::filesystem::read_symlink("/proc/self/exe");
  const std::array<const char*, 8> words{"compute-sanitizer",  "--tool",           "memcheck",
                                         "--target-processes", "application-only", self.c_str(),
                                         file.c_str()};
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, words[0], nullptr, nullptr, const_cast<char**>(words.data()), environ) !=
          0 ||
      waitpid(child, &status, 0) != child || status != 0)
    throw std::runtime_error("compute-sanitizer is not on PATH, or has failed");
  Times times{};
  std::ifstream input(file);
  for (auto& time : times) input >> time;
  std::filesystem::remove(file);
  return times;
}

}  // namespace

int main(int count, char** words) try {
  setenv("CUKILN_CHECKED", "0", 1);
  if (count == 2) {
    std::ofstream output(words[1]);
    for (const double time : measure(1)) output << time << '\n';
    return 0;
  }
  const auto plain = measure(11);
  const auto memcheck = measure_under_memcheck();
  setenv("CUKILN_CHECKED", "1", 1);
  const auto checked = measure(11);
  std::puts(cukiln::devices().at(0).name.c_str());
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::printf(
        "%-22s %8.3f ms; checked %.2fx the time; memcheck %.1fx, or %.1fx the checked time\n",
        names[i], plain[i], checked[i] / plain[i], memcheck[i] / plain[i],
        memcheck[i] / checked[i]);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
