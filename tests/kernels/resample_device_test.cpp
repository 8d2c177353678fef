#include <algorithm>
#include <cmath>
#include <cukiln/kernels.hpp>

#include "support/kernels.hpp"

namespace {

/// Texture fetching as the CUDA programming guide defines it, in double precision.
struct HostImage {
  cukiln::TextureOptions options;
  std::vector<float> pixels;

  /// -1 for the border.
  int address(double coordinate, int size) const {
    const auto index = static_cast<int>(std::floor(coordinate));
    const int folded = (index % (2 * size) + 2 * size) % (2 * size);
    switch (options.address) {
      case cukiln::AddressMode::wrap: return folded % size;
      case cukiln::AddressMode::mirror: return folded < size ? folded : 2 * size - 1 - folded;
      case cukiln::AddressMode::border: return index >= 0 && index < size ? index : -1;
      default: return std::clamp(index, 0, size - 1);
    }
  }
  double texel(double x, double y, int channel) const {
    const int column = address(x, static_cast<int>(options.width));
    const int row = address(y, static_cast<int>(options.height));
    return column < 0 || row < 0
               ? options.border[channel]
               : pixels[(row * options.width + column) * options.channels + channel];
  }
  double sample(double x, double y, int channel) const {
    if (options.filter == cukiln::Filter::point) return texel(x, y, channel);
    const double right = x - 0.5 - std::floor(x - 0.5);
    const double down = y - 0.5 - std::floor(y - 0.5);
    const auto across = [&](double at) {
      return std::lerp(texel(x - 0.5, at, channel), texel(x + 0.5, at, channel), right);
    };
    return std::lerp(across(y - 0.5), across(y + 0.5), down);
  }
};

}  // namespace

TEST_CASE("each filter and address mode agrees with the host") {
  using enum cukiln::AddressMode;
  const auto engine = test::device();
  // Turned, sheared and so far zoomed out that most of the output is beyond the edges. No pixel's
  // centre is within 1/64 texel of a texel's edge, so point filtering has one answer.
  const cukiln::ResampleOptions view{.width = 70,
                                     .height = 21,
                                     .map = {70 * 0.75 / 13, 21 * -0.25 / 13, -20.1 / 13,
                                             70 * 0.25 / 7, 21 * 1.25 / 7, -17.3 / 7}};
  for (const int channels : {1, 2, 4}) {
    for (const auto filter : {cukiln::Filter::point, cukiln::Filter::linear}) {
      for (const auto address : {clamp, border, wrap, mirror}) {
        INFO(channels, " channels, filter ", static_cast<int>(filter), ", address ",
             static_cast<int>(address));
        const HostImage image{{.width = 13,
                               .height = 7,
                               .channels = channels,
                               .filter = filter,
                               .address = address,
                               .border = {0.5F, 0.25F, 1, 0}},
                              test::tabulate(13 * 7 * channels, [](int i) {
                                return static_cast<float>(i * 37 % 101) / 100;
                              })};
        const auto output = engine.allocate<float>(70 * 21 * channels);
        cukiln::Resampler(engine, image.pixels, image.options)(output, view);
        const auto values = output.download();
        double worst = 0;
        for (int i = 0; i < static_cast<int>(values.size()); ++i) {
          const int row = i / channels / 70;
          const double x = (i / channels % 70 + 0.5) / 70;
          const double y = (row + 0.5) / 21;
          const auto& m = view.map;
          const double expected = image.sample(13 * (m[0] * x + m[1] * y + m[2]),
                                               7 * (m[3] * x + m[4] * y + m[5]), i % channels);
          worst = std::max(worst, std::isnan(values[i]) ? 1 : std::abs(values[i] - expected));
        }
        // The hardware's weights have 8 bits.
        CHECK(worst <= (filter == cukiln::Filter::point ? 0 : 2.0 / 256));
      }
    }
  }
}

TEST_CASE("by default the image is stretched, and its pixels can be replaced") {
  const auto engine = test::device();
  const cukiln::Resampler resample(engine, engine.upload(std::vector<std::uint8_t>{0, 255, 255, 0}),
                                   {.height = 2, .normalized_values = true});
  const auto output = engine.allocate<float>(8);
  resample(output, {.width = 4, .height = 2});
  CHECK(output.download() == std::vector<float>{0, 0, 1, 1, 1, 1, 0, 0});
  resample.texture().upload(std::vector<std::uint8_t>{255, 0, 0, 0});
  resample(output, {.width = 2, .height = 4});
  CHECK(output.download() == std::vector<float>{1, 0, 1, 0, 0, 0, 0, 0});

  REFUSAL(resample(output, {.width = 3, .height = 3})).says("3 x 3 pixels need 9");
  REFUSAL(resample(output, {.width = 4, .height = 2, .map = {NAN}})).says("not finite");
  REFUSAL(cukiln::Resampler(engine, std::vector{1, 2}, {.height = 1})).says("yields integers");
  REFUSAL(cukiln::Resampler(engine, std::vector{1.0F}, {})).says("no height");
  const cukiln::Resampler pairs(engine, std::vector{1.0F, 2.0F}, {.height = 1, .channels = 2});
  REFUSAL(pairs(output.subview(1, 2), {.width = 1, .height = 1})).says("middle of a pixel");
}
