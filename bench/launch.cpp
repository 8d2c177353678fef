// The host's cost of a launch, as a ratio to cuLaunchKernel on the same kernel in the same run.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cukiln/cukiln.hpp>
#include <random>
#include <vector>

#include "driver.hpp"
#include "measure.hpp"

namespace {

using bench::driver_function;
using bench::median;

constexpr auto source = R"(
__global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
})";

constexpr auto struct_source = R"(
struct Step { float dt; int n; const float* forces; };
struct Particle { float x, v; };
__global__ void move(Step step, Particle* particles) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < step.n) particles[i].x += step.dt * (particles[i].v += step.forces[i]);
})";

struct Step {
  float dt;
  int n;
  const float* forces;
};
struct Particle {
  float x, v;
};

// A batch is shorter than the driver's queue, so no launch waits for the GPU.
constexpr int launches_a_batch = 256;
constexpr int rounds = 500;
constexpr int elements = 128;

class Comparison {
 public:
  explicit Comparison(const cukiln::Engine& engine) : engine_(engine) {}

  /// Times batches of the two in random order, and prints the median of the ratios of each pair.
  template <class Raw, class Ours>
  void run(const char* name, bool context_is_current, const Raw& raw, const Ours& ours,
           bool raw_has_context = true) {
    std::vector<double> raw_times;
    std::vector<double> our_times;
    std::vector<double> ratios;
    for (int round = 0; round < rounds; ++round) {
      const bool raw_first = random_() % 2 == 0;
      if (raw_first) raw_times.push_back(time_batch(raw_has_context, raw));
      our_times.push_back(time_batch(context_is_current, ours));
      if (!raw_first) raw_times.push_back(time_batch(raw_has_context, raw));
      ratios.push_back(our_times.back() / raw_times.back());
    }
    std::printf("%-44s %8.0f %8.0f %7.3f\n", name, median(raw_times), median(our_times),
                median(ratios));
  }

 private:
  template <class Action>
  double time_batch(bool context_is_current, const Action& action) const {
    set_current_(context_is_current ? engine_.context() : nullptr);
    engine_.synchronize();
    const auto batch = [&action] {
      for (int i = 0; i < launches_a_batch; ++i) action();
    };
    return 1e6 * bench::milliseconds(batch) / launches_a_batch;
  }

  const cukiln::Engine& engine_;
  int (*set_current_)(CUctx_st*) = driver_function<int(CUctx_st*)>("cuCtxSetCurrent");
  std::mt19937 random_{1};
};

}  // namespace

int main() try {
  const cukiln::Engine engine;
  const auto saxpy = engine.kernel({"saxpy.cu", source}, "saxpy");
  const auto x = engine.zeros<float>(elements);
  const auto y = engine.zeros<float>(elements);
  const auto stream = engine.stream();

  auto* launch_kernel =
      driver_function<int(CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                          unsigned, CUstream_st*, void**, void**)>("cuLaunchKernel");
  float a = 2;
  float* x_address = x.data();
  float* y_address = y.data();
  int n = elements;
  std::array<void*, 4> pointers{&a, &x_address, &y_address, &n};
  int failures = 0;
  const auto raw_of = [&](const cukiln::Kernel& kernel, CUstream_st* queue,
                          void** values = nullptr) {
    return [&, function = kernel.handle(), queue,
            values = values != nullptr ? values : pointers.data()] {
      failures +=
          launch_kernel(function, 1, 1, 1, elements, 1, 1, 0, queue, values, nullptr) != 0 ? 1 : 0;
    };
  };
  const auto raw = raw_of(saxpy, nullptr);
  const auto raw_in_stream = raw_of(saxpy, stream.handle());
  const auto by_shape = [&] { saxpy({.grid = 1, .block = elements}, a, x, y, n); };
  const auto by_count = [&] { saxpy(cukiln::threads(n), a, x, y, n); };
  const auto in_stream = [&] { saxpy({.threads = n, .stream = stream}, a, x, y, n); };
  const std::vector<cukiln::Argument> list{2.0, x, y, std::size_t{elements}};

  std::printf("%s; ns a launch\n%-44s %8s %8s %7s\n", engine.device().name.c_str(), "", "raw",
              "cukiln", "ratio");
  Comparison comparison(engine);
  comparison.run("raw against itself", true, raw, raw);
  comparison.run("grid and block", true, raw, by_shape);
  comparison.run("element count", true, raw, by_count);
  int turn = 0;
  comparison.run("element count, another each time", true, raw,
                 [&] { saxpy(cukiln::threads(n - ++turn % 2), a, x, y, n); });
  comparison.run("element count, in a stream", true, raw_in_stream, in_stream);
  const auto move = engine.kernel({"move.cu", struct_source}, "move");
  const auto particles = engine.zeros<Particle>(elements);
  Step step{0.5F, elements, x.data()};
  Particle* particles_address = particles.data();
  std::array<void*, 2> struct_pointers{&step, &particles_address};
  comparison.run("element count, a struct and a buffer of them", true,
                 raw_of(move, nullptr, struct_pointers.data()),
                 [&] { move(cukiln::threads(n), step, particles); });
  comparison.run("run-time list, with conversions", true, raw,
                 [&] { saxpy.launch(cukiln::threads(n), list); });
  comparison.run("element count, no context current", false, raw, by_count);
  comparison.run("element count, in a stream, no context", false, raw_in_stream, in_stream);
  const cukiln::Engine reloading({.reload = {.enabled = true}});
  const auto live = reloading.kernel({"saxpy.cu", source}, "saxpy");
  live.module().reload(std::string(source) + "\n").get();  // Now its watcher runs too.
  comparison.run("live, element count", true, raw_of(live, nullptr),
                 [&] { live(cukiln::threads(n), a, x, y, n); });
  comparison.run("live, element count, in a stream", true, raw_of(live, stream.handle()),
                 [&] { live({.threads = n, .stream = stream}, a, x, y, n); });
  const auto with_variable =
      reloading.kernel({"saxpy.cu", std::string("__device__ float unused;") + source}, "saxpy");
  comparison.run("live, with a variable, in a stream", true, raw_of(with_variable, stream.handle()),
                 [&] { with_variable({.threads = n, .stream = stream}, a, x, y, n); });
  // What a raw launch costs on such a thread: it too has to enter the context and leave it.
  auto* push = driver_function<int(CUctx_st*)>("cuCtxPushCurrent_v2");
  auto* pop = driver_function<int(CUctx_st**)>("cuCtxPopCurrent_v2");
  auto* context = engine.context();
  const auto raw_entering = [&] {
    push(context);
    raw();
    pop(&context);
  };
  comparison.run("no context, against raw with push and pop", false, raw_entering, by_count, false);
  return failures == 0 ? 0 : 1;
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
