// Specializes a kernel for each GPU at start-up. CUKILN_DEVICE=emulator:sm_80,emulator plays two.
#include <cstdio>
#include <cukiln/cukiln.hpp>
#include <vector>

constexpr auto source = R"(
template <class T, int block>
__global__ void scale(T* x, int n) {
  constexpr int step = CUKILN_MULTIPROCESSORS * block;
  for (int i = blockIdx.x * block + threadIdx.x; i < n; i += step) x[i] *= FACTOR;
})";

int main() try {
  constexpr int block = 256;
  const auto name = cukiln::instance("scale", {cukiln::type<float>(), block});
  const cukiln::Job job{{"scale.cu", source}, {.kernels = {name}, .defines = {{"FACTOR", 0.5F}}}};

  for (const auto& [engine, modules] : cukiln::prepare_devices({job})) {
    const auto& device = engine.device();
    const auto x = engine.upload(std::vector<float>{1, 2, 3});
    modules[0].kernel(name)({.grid = device.multiprocessors, .block = block}, x, 3);
    const auto values = x.download();
    std::printf("%s with %d multiprocessors: %g %g %g\n", device.architecture.c_str(),
                device.multiprocessors, values[0], values[1], values[2]);
  }
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
