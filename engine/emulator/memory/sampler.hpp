#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "device/device.hpp"

namespace cukiln::detail::emulator {

/// Which coordinates an image takes. `linear` is device memory, by index.
enum class Geometry : std::uint8_t { linear, line, plane, volume, lines, planes };

/// A texture as the GPU's texture unit reads it.
struct Sampler {
  /// Four channels, as the bits of 32-bit floats or integers.
  using Texel = std::array<std::uint32_t, 4>;
  struct Point {
    std::array<float, 3> coordinates;
    std::uint32_t layer;
    float level;
  };

  TextureLayout layout;
  std::vector<std::byte> texels;  ///< Empty if it reads device memory in place.

  Geometry geometry() const;
  /// Of a level, among the texels.
  std::size_t offset_of(int level) const;

  // `data` is where the texels are.
  /// Outside the texture, it reads zeros.
  Texel fetch(const std::byte* data, std::uint32_t index) const;
  /// With the texture's addressing and filters.
  Texel sample(const std::byte* data, const Point& point) const;
  /// One channel of the four texels that a linear filter would take.
  Texel gather(const std::byte* data, const Point& point, int channel) const;
};

}  // namespace cukiln::detail::emulator
