#include "cukiln/kernels/resample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/shipped.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

constexpr int resample_rows = 4;
constexpr std::size_t longest_side = 1'000'000;

/// As in resample.cu.
struct PixelMap {
  float xx, xy, x0, yx, yy, y0;
};

PixelMap pixel_map(const ResampleOptions& output, const TextureOptions& image) {
  const double step_x = 1.0 / static_cast<double>(output.width);
  const double step_y = 1.0 / static_cast<double>(output.height);
  const auto along = [&](std::size_t first, std::size_t texels) {
    const double scale = image.normalized_coordinates ? 1 : static_cast<double>(texels);
    const double by_x = scale * output.map[first] * step_x;
    const double by_y = scale * output.map[first + 1] * step_y;
    // A pixel stands for its centre.
    const double start = scale * output.map[first + 2] + (by_x + by_y) / 2;
    if (!(std::abs(by_x) + std::abs(by_y) + std::abs(start) < 1e30))
      detail::refuse_call("the map has a number that is huge or not finite", "check the map");
    return std::array{static_cast<float>(by_x), static_cast<float>(by_y),
                      static_cast<float>(start)};
  };
  const auto x = along(0, image.width);
  const auto y = along(3, image.height);
  return {x[0], x[1], x[2], y[0], y[1], y[2]};
}

}  // namespace

TextureOptions Resampler::checked(TextureOptions options, std::size_t elements, bool are_floats) {
  if (options.height == 0)
    detail::refuse_call("the image to resample has no height", "set TextureOptions::height");
  if (!are_floats && !options.normalized_values) {
    detail::refuse_call("resampling yields floats, but this image yields integers",
                        "use float pixels, or set normalized_values");
  }
  if (options.width == 0) options.width = elements / options.height / std::max(options.channels, 1);
  options.normalized_coordinates =
      options.address == AddressMode::wrap || options.address == AddressMode::mirror;
  return options;
}

Kernel Resampler::compile(const Engine& engine, int channels) {
  const char* pixel = channels == 1 ? "float" : channels == 2 ? "float2" : "float4";
  const auto name = instance("resample", {pixel, resample_rows});
  return detail::shipped_module(engine, "resample.cu", {name}).kernel(name);
}

void Resampler::operator()(const View<float>& output, const ResampleOptions& options) const {
  const auto& [width, height, map, stream] = options;
  const std::size_t channels = options_.channels;
  if (width > longest_side || height > longest_side) {
    detail::refuse_call(
        fmt::format("an output of {} x {} pixels has a side above {}", width, height, longest_side),
        "resample it in parts");
  }
  if (output.size() != width * height * channels) {
    detail::refuse_call(fmt::format("the output has {} floats, and {} x {} pixels need {}",
                                    output.size(), width, height, width * height * channels),
                        "pass width x height x channels floats");
  }
  if (output.empty()) return;
  if (detail::MemoryAccess::address_of(output) % (channels * sizeof(float)) != 0) {
    detail::refuse_call("the output starts in the middle of a pixel",
                        fmt::format("start it at a multiple of {} floats", channels));
  }
  kernel_({.threads = {width, detail::parts_of(height, resample_rows)},
           .block = {64, 4},
           .stream = stream},
          texture_, pixel_map(options, options_), output.as<std::byte>(), width, height);
}

}  // namespace cukiln::inline CUKILN_RELEASE
