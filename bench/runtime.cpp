// What objects cost beside a long kernel, and a Graph against the driver's own graph.
#include <array>
#include <cstdio>
#include <cukiln/cukiln.hpp>
#include <functional>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include "driver.hpp"
#include "measure.hpp"

namespace {

using bench::driver_function;
using bench::median;

const cukiln::Source source{"runtime.cu", R"(
__global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
__global__ void idle(int milliseconds) {
  for (int i = 0; i < milliseconds; ++i) __nanosleep(1000000);
})"};

constexpr int elements = 128;

void check(int status) {
  if (status != 0) throw std::runtime_error("the driver returned " + std::to_string(status));
}

void measure_objects(const cukiln::Engine& engine) {
  const auto idle = engine.kernel(source, "idle");
  const auto saxpy = engine.kernel(source, "saxpy");
  const auto busy = engine.stream();
  const auto stream = engine.stream();
  const auto x = engine.zeros<float>(elements);
  const cukiln::Launch launch{.threads = elements, .stream = stream};
  const auto report = [&](const char* name, int calls, const std::function<void()>& work) {
    work();
    engine.synchronize();
    idle({.threads = 1, .stream = busy}, 150);
    std::vector<double> times(calls);
    for (auto& time : times) time = 1000 * bench::milliseconds(work);
    std::printf("%-52s %9.1f %9.1f %s\n", name, median(times),
                std::reduce(times.begin(), times.end()) / calls, busy.done() ? "waited" : "");
  };
  constexpr std::size_t mebibyte = 1 << 18;
  std::printf("%-52s %9s %9s\n", "us beside a kernel of 150 ms", "median", "mean");
  report("cuMemAlloc and cuMemFree", 1, [] {
    void* address = nullptr;
    check(driver_function<int(void**, std::size_t)>("cuMemAlloc_v2")(&address, 1 << 20));
    check(driver_function<int(void*)>("cuMemFree_v2")(address));
  });
  report("allocate 1 MiB, drop", 1000, [&] { engine.allocate<float>(mebibyte); });
  report("allocate 1 GiB, drop", 1000, [&] { engine.allocate<float>(mebibyte << 10); });
  report("launch", 1000, [&] { saxpy(launch, 2, x, x, elements); });
  report("allocate 1 MiB, launch, drop", 1000,
         [&] { saxpy(launch, 2, x, engine.allocate<float>(mebibyte), elements); });
  report("the same, by its pointer", 1000,
         [&] { saxpy(launch, 2, x, engine.allocate<float>(mebibyte).data(), elements); });
  report("the same, with free_async", 1000, [&] {
    auto y = engine.allocate<float>(mebibyte);
    saxpy(launch, 2, x, y.data(), elements);
    y.free_async(stream);
  });
  report("zeros of 1 MiB, drop", 1000, [&] { engine.zeros<float>(mebibyte); });
  report("engine.kernel again", 1000, [&] { engine.kernel(source, "saxpy"); });
  const cukiln::Source with_header{"half.cu", "#include <cuda_fp16.h>" + source.content()};
  report("the same, with <cuda_fp16.h>", 1000, [&] { engine.kernel(with_header, "saxpy"); });
  const cukiln::Engine reloading({.reload = {.enabled = true}});
  report("engine.kernel again, with reloading on", 1000,
         [&] { reloading.kernel(source, "saxpy"); });
}

void measure_graph(const cukiln::Engine& engine, const char* name, const cukiln::Source& text) {
  constexpr int launches = 100;
  constexpr int replays = 8;
  const auto saxpy = engine.kernel(text, "saxpy");
  const auto stream = engine.stream();
  const auto x = engine.zeros<float>(elements);
  const auto y = engine.zeros<float>(elements);
  const auto graph = engine.graph();
  for (int i = 0; i < launches; ++i) graph.add(saxpy, cukiln::threads(elements), 2, x, y, elements);

  void* captured = nullptr;
  void* executable = nullptr;
  auto* handle = stream.handle();
  check(driver_function<int(CUstream_st*, int)>("cuStreamBeginCapture_v2")(handle, 0));
  for (int i = 0; i < launches; ++i)
    saxpy({.threads = elements, .stream = stream}, 2, x, y, elements);
  check(driver_function<int(CUstream_st*, void**)>("cuStreamEndCapture")(handle, &captured));
  check(driver_function<int(void**, void*, std::uint64_t)>("cuGraphInstantiateWithFlags")(
      &executable, captured, 0));
  auto* launch_graph = driver_function<int(void*, CUstream_st*)>("cuGraphLaunch");

  // For raw and for ours: until the calls return, and until their work has ended.
  std::array<std::array<std::vector<double>, 2>, 2> times;
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const auto first = random() % 2;
    for (const auto side : {first, 1 - first}) {
      const double queued = bench::milliseconds([&] {
        for (int i = 0; i < replays; ++i)
          side == 0 ? check(launch_graph(executable, handle)) : graph.launch(stream);
      });
      times[side][0].push_back(1000 * queued / replays);
      times[side][1].push_back(
          1000 * (queued + bench::milliseconds([&] { stream.synchronize(); })) / replays);
    }
  }
  for (const int until : {1, 0}) {
    const double raw = median(times[0][until]);
    const double ours = median(times[1][until]);
    std::printf("%-36s %-15s %9.2f %9.2f %7.3f\n", name,
                until == 1 ? "to its end" : "the host's part", raw, ours, ours / raw);
  }
  check(driver_function<int(void*)>("cuGraphExecDestroy")(executable));
  check(driver_function<int(void*)>("cuGraphDestroy")(captured));
}

}  // namespace

int main() try {
  const cukiln::Engine engine({.device = "0"});
  check(driver_function<int(CUctx_st*)>("cuCtxSetCurrent")(engine.context()));
  std::puts(engine.device().name.c_str());
  measure_objects(engine);
  std::printf("%-52s %9s %9s %7s\n", "us a graph of 100 launches", "raw", "cukiln", "ratio");
  measure_graph(engine, "plain", source);
  const cukiln::Engine reloading({.reload = {.enabled = true}});
  measure_graph(reloading, "live", source);
  measure_graph(reloading, "live, with a variable",
                {"runtime.cu", "__device__ float unused;" + source.content()});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
