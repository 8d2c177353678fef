// The emulator's time, as a ratio to a scalar loop on the host in the same run, and its memory.
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cukiln/cukiln.hpp>
#include <vector>

#include "measure.hpp"

namespace {

const cukiln::Source source{"bench.cu", R"(
__global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
__global__ void multiply(const float* a, const float* b, float* c, int n) {
  __shared__ float left[16][16], right[16][16];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int k = 0; k < n; k += 16) {
    left[y][x] = a[row * n + k + x];
    right[y][x] = b[(k + y) * n + column];
    __syncthreads();
    for (int i = 0; i < 16; ++i) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
})"};

constexpr int elements = 1 << 22;
constexpr std::size_t side = 256;
constexpr int rounds = 15;

// These two are compiled without vector instructions.
[[gnu::noinline]] void saxpy_on_host(float a, const float* x, float* y) {
  for (int i = 0; i < elements; ++i) y[i] += a * x[i];
}

[[gnu::noinline]] void multiply_on_host(const float* a, const float* b, float* c) {
  std::fill_n(c, side * side, 0);
  for (std::size_t row = 0; row < side; ++row) {
    for (std::size_t k = 0; k < side; ++k) {
      for (std::size_t i = 0; i < side; ++i)
        c[row * side + i] += a[row * side + k] * b[k * side + i];
    }
  }
}

/// The emulator uses the cores that the calling thread may run on.
template <class Action>
double on_one_core(const Action& action) {
  cpu_set_t all;
  cpu_set_t one{};
  sched_getaffinity(0, sizeof(all), &all);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof(one), &one);
  const double time = bench::milliseconds(action);
  sched_setaffinity(0, sizeof(all), &all);
  return time;
}

/// Each round times every variant once, on new buffers. `launch` takes the kernel and two of them.
template <class OnHost, class Launch>
void compare(const cukiln::Engine& engine, const char* name, const OnHost& on_host,
             const Launch& launch) {
  const auto plain = engine.kernel(source, name);
  const auto checked = engine.kernel(source, name, {.checked = true});
  const std::vector<float> host_x(elements, 1);
  std::vector<float> host_y(elements, 2);
  std::array<std::vector<double>, 4> times;
  for (int round = 0; round < rounds; ++round) {
    const auto x = engine.upload(host_x);
    const auto y = engine.upload(host_y);
    times[0].push_back(on_one_core([&] { on_host(host_x.data(), host_y.data()); }));
    times[1].push_back(on_one_core([&] { launch(plain, x, y); }));
    times[2].push_back(on_one_core([&] { launch(checked, x, y); }));
    times[3].push_back(bench::milliseconds([&] { launch(plain, x, y); }));
    engine.synchronize();
  }
  for (auto& series : times) std::sort(series.begin(), series.end());
  const auto ms = [&times](std::size_t variant) { return times.at(variant)[rounds / 2]; };
  std::printf("%s\n  host loop, one core %8.2f ms\n", name, ms(0));
  std::printf("  emulated, one core  %8.2f ms %6.1fx the host loop\n", ms(1), ms(1) / ms(0));
  std::printf("  checked, one core   %8.2f ms %6.1fx unchecked\n", ms(2), ms(2) / ms(1));
  std::printf("  emulated, all cores %8.2f ms %6.1fx as fast as one\n", ms(3), ms(1) / ms(3));
}

long peak_kib() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

void measure_memory(const cukiln::Engine& engine) {
  const auto saxpy = engine.kernel(source, "saxpy", {.checked = true});
  for (const int blocks : {1 << 8, 1 << 14, 1 << 20}) {
    saxpy({.grid = blocks, .block = 256}, 0, nullptr, nullptr, 0);
    std::printf("peak memory after a grid of %7d blocks: %ld KiB\n", blocks, peak_kib());
  }
}

}  // namespace

int main() try {
  const cukiln::Engine engine({.device = "emulator"});
  measure_memory(engine);
  compare(
      engine, "saxpy", [](const float* x, float* y) { saxpy_on_host(3, x, y); },
      [](const auto& saxpy, const auto& x, const auto& y) {
        saxpy(cukiln::threads(elements), 3, x, y, elements);
      });
  compare(
      engine, "multiply", [](const float* x, float* y) { multiply_on_host(x, x, y); },
      [](const auto& multiply, const auto& x, const auto& y) {
        multiply({.threads = {side, side}, .block = {16, 16}}, x, x, y, side);
      });
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
