#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>

#include "bench.hpp"

namespace bench {

void measure_multiply(const Gpu& gpu) {
  const auto factors = gpu.engine.allocate<std::uint32_t>(2 * Gpu::count);
  gpu.engine.kernel({"bits.cu", R"(
#include <curand_kernel.h>
__global__ void draw(uint4* out) {
  curandStatePhilox4_32_10_t state;
  curand_init(1, blockIdx.x * blockDim.x + threadIdx.x, 0, &state);
  out[blockIdx.x * blockDim.x + threadIdx.x] = curand4(&state);
})"},
                    "draw")({.threads = factors.size() / 4, .block = 256}, factors.as<std::byte>());
  const auto multiply_any =
      gpu.engine.kernel(source_at("bench/kernels/run_time_sizes.cu"), "multiply_any");

  // CGBN's products a nanosecond on an H200, where they are known.
  for (const auto& [bits, cgbn] : {std::pair{64, 0.0},
                                   {256, 20.6},
                                   {512, 0.0},
                                   {1024, 4.45},
                                   {2048, 0.0},
                                   {4096, 0.366},
                                   {8192, 0.0}}) {
    const int limbs = bits / 32;
    const std::size_t count = Gpu::count / limbs / (bits > 1024 ? 4 : 1);
    const auto a = factors.subview(0, count * limbs);
    const auto b = factors.subview(Gpu::count, a.size());
    const auto products = gpu.output.as<std::uint32_t>().subview(0, 2 * a.size());
    const cukiln::Multiplier multiply(gpu.engine, bits);
    const double time = gpu.time({[&] { multiply(a, b, products); }})[0];
    const double rate = static_cast<double>(count) / time / 1e3;
    std::printf("multiply %d bits: %.3f G/s; %.2f of a copy's bandwidth; %.2f T limb products/s",
                bits, rate, gpu.of_copy(16.0 * a.size(), time), rate * limbs * limbs / 1e3);
    if (cgbn == 0) {
      std::puts("");
      continue;
    }

    const auto sample = products.subview(0, 1 << 20);
    const auto expected = sample.download();
    double best = HUGE_VAL;
    for (int lanes = std::max(limbs / 32, 1); lanes <= limbs / 4; lanes *= 2) {
      const cukiln::Launch launch{.threads = count / 8 * lanes,
                                  .block = 128,
                                  .shared_bytes = sizeof(int) * 128 * (2 * limbs / lanes + 4)};
      sample.zero();
      const auto work = [&] { multiply_any(launch, limbs, lanes, a, b, products, count / 8); };
      best = std::min(best, 8 * gpu.time({work}, 1)[0]);
      require(sample.download() == expected, "the multiply with run-time sizes");
    }
    std::printf("; %.2fx CGBN on an H200\n  with run-time sizes: %.1fx the time\n", rate / cgbn,
                best / time);
  }
}

}  // namespace bench
