// The kernels that only write: random numbers and resampling.
#include <cmath>
#include <cstdio>

#include "bench.hpp"
#include "peers.hpp"

namespace bench {

void measure_random(const Gpu& gpu) {
  const cukiln::Random<float> random(gpu.engine);
  const auto output = gpu.output.subview(0, Gpu::count);
  const auto times = gpu.time({[&] { peers::curand_uniform(output.data(), output.size()); },
                               [&] { random.uniform(output); },
                               [&] { peers::curand_normal(output.data(), output.size()); },
                               [&] { random.normal(output, 0, 1); }, [&] { output.zero_async(); }});
  const auto rate = [&](int which) { return Gpu::count / times[which] / 1e3; };
  for (const int peer : {0, 2}) {
    std::printf(
        "%s of 2^28: cuRAND %.0f G/s, cukiln %.0f G/s, %.3fx; %.2f of a memset's bandwidth\n",
        peer == 0 ? "uniform" : "normal", rate(peer), rate(peer + 1), rate(peer + 1) / rate(peer),
        rate(peer + 1) / rate(4));
  }
}

void measure_resample(const Gpu& gpu) {
  constexpr std::size_t side = 8192;
  const double cos = std::cos(0.5);
  const double sin = std::sin(0.5);
  for (const int channels : {1, 4}) {
    for (const auto filter : {cukiln::Filter::point, cukiln::Filter::linear}) {
      const auto output = gpu.output.subview(0, side * side * channels);
      const cukiln::Resampler resample(gpu.engine, gpu.input.subview(0, output.size()),
                                       {.height = side,
                                        .channels = channels,
                                        .filter = filter,
                                        .address = cukiln::AddressMode::wrap});
      const auto by = [&](const std::array<double, 6>& map) {
        return [&, map] { resample(output, {.width = side, .height = side, .map = map}); };
      };
      const auto times =
          gpu.time({by({1, 0, 0.3 / side, 0, 1, 0.3 / side}), by({cos, -sin, 0, sin, cos, 0})});
      std::printf("resample 8192^2 x %d, %s: shifted %.2f and turned %.2f of a copy's bandwidth\n",
                  channels, filter == cukiln::Filter::point ? "point" : "linear",
                  gpu.of_copy(8.0 * output.size(), times[0]),
                  gpu.of_copy(8.0 * output.size(), times[1]));
    }
  }
}

}  // namespace bench
