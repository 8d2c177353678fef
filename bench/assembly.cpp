// How fast code runs that came as PTX or LTO-IR, as a ratio to the best other way to build it.
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cukiln/cukiln.hpp>
#include <stdexcept>

#include "measure.hpp"

namespace {

// One warpgroup gives its registers to the two that need them.
constexpr auto specialized = R"(
extern "C" __global__ __launch_bounds__(384, 1) void k(float* x, int n) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    return;
  }
  asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
  float sums[200] = {};
  for (int i = 0; i < n; ++i) {
    const float v = x[i];
#pragma unroll
    for (int j = 0; j < 200; ++j) sums[j] = sums[j] * v + j;
  }
#pragma unroll
  for (int j = 0; j < 200; ++j) x[4096 + j * 384 + threadIdx.x] = sums[j];
})";

constexpr auto library = R"(
__device__ float advance(float x, float rate) { return x + rate * x * (1 - x); }
)";
constexpr auto caller = R"(
__device__ float advance(float x, float rate);
extern "C" __global__ void k(float* x, int n) {
  float v = x[threadIdx.x];
  for (int i = 0; i < 16 * n; ++i) v = advance(v, 0.5f);
  x[4096 + threadIdx.x] = v;
})";

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...) != 0)
    throw std::runtime_error(name);
}

struct Loaded {
  const char* name;
  std::string code;
  void* function = nullptr;
  std::vector<double> times{};
};

/// The first is the baseline. The driver loads and launches all alike.
void compare(const cukiln::Engine& engine, std::vector<Loaded> builds) {
  const auto x = engine.zeros<float>(1 << 17);
  const auto stream = engine.stream(nullptr);
  auto* pointer = x.data();
  int count = 4096;
  std::array<void*, 2> arguments{&pointer, &count};
  for (auto& build : builds) {
    void* module = nullptr;
    call_driver("cuModuleLoadData", &module, build.code.c_str());
    call_driver("cuModuleGetFunction", &build.function, module, "k");
  }
  for (int round = 0; round < 21; ++round) {
    for (auto& build : builds) {
      const auto start = stream.record();
      call_driver("cuLaunchKernel", build.function, 4 * engine.device().multiprocessors, 1, 1, 384,
                  1, 1, 0, nullptr, arguments.data(), nullptr);
      build.times.push_back(stream.record().milliseconds_since(start));
    }
  }
  for (const auto& build : builds) {
    int registers = 0;
    call_driver("cuFuncGetAttribute", &registers, 4, build.function);
    const auto time = bench::median(build.times);
    std::printf("%-34s %8.3f ms  %6.3fx  %3d registers\n", build.name, time,
                time / bench::median(builds[0].times), registers);
  }
}

}  // namespace

int main() try {
  const cukiln::Engine engine({.device = "0"});
  call_driver("cuCtxSetCurrent", engine.context());
  std::printf("%s\n", engine.device().name.c_str());
  const auto cubin = [&](const cukiln::Source& source, const cukiln::Options& options = {}) {
    return engine.compile(source, options).cubin();
  };

  const auto ptx = engine.compile({"k.cu", specialized}).ptx().at(0);
  compare(engine,
          {{"PTX, given to the driver", ptx},
           {"PTX, through cukiln", cubin({"k.ptx", ptx})},
           {"PTX, as relocatable code", cubin({"k.ptx", ptx}, {.nvrtc_options = {"-rdc=true"}})}});

  const cukiln::Source saved{"library.ltoir",
                             engine.compile({"library.cu", library}, {.lto = true}).lto_ir()};
  compare(engine,
          {{"library and kernel as one source", cubin({"k.cu", std::string(library) + caller})},
           {"library as LTO-IR", cubin({"k.cu", caller}, {.link = {saved}})},
           {"library linked without LTO",
            cubin({"k.cu", caller}, {.link = {{"library.cu", library}}})}});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
