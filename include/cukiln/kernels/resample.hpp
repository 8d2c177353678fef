#pragma once

#include <array>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include "cukiln/engine.hpp"

namespace cukiln::inline CUKILN_RELEASE {

struct ResampleOptions {
  /// Of the output, in pixels. Each is at most 1,000,000.
  std::size_t width = 0;
  std::size_t height = 0;
  /// The point (x, y) of the output shows the point (a x + b y + c, d x + e y + f) of the image.
  /// Both run from 0 to 1, edge to edge, so the default stretches the image over the output.
  std::array<double, 6> map{1, 0, 0, 0, 1, 0};
  StreamRef stream{};
};

/// A 2D image in a texture, which it scales, turns or shifts. Making one compiles its kernel.
class CUKILN_API Resampler {
 public:
  /// `pixels` and `options` are as for `Engine::texture`. Integer pixels need `normalized_values`.
  /// The coordinates are normalized if the address mode needs it.
  template <class Range>
  Resampler(const Engine& engine, const Range& pixels, const TextureOptions& options)
      : options_(checked(
            options, std::size(pixels),
            std::is_floating_point_v<std::remove_reference_t<decltype(*std::data(pixels))>>)),
        texture_(engine.texture(pixels, options_)),
        kernel_(compile(engine, options.channels)) {}

  /// Queues the resampling. `output` has a float for each channel of each pixel, row by row.
  void operator()(const View<float>& output, const ResampleOptions& options) const;

  /// To replace the image's pixels.
  const Texture& texture() const { return texture_; }

 private:
  static TextureOptions checked(TextureOptions options, std::size_t elements, bool are_floats);
  static Kernel compile(const Engine& engine, int channels);

  TextureOptions options_;
  Texture texture_;
  Kernel kernel_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
