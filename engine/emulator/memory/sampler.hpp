#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "device/device.hpp"

namespace cukiln::detail::emulator {

/// A texture as the GPU's texture unit reads it.
struct Sampler {
  /// Four channels, as the bits of 32-bit floats or integers.
  using Texel = std::array<std::uint32_t, 4>;

  TextureLayout layout;
  std::vector<std::byte> texels;  ///< Empty if it reads device memory in place.

  std::size_t texel_bytes() const { return layout.element.size * layout.options.channels; }
  Texel decode(const std::byte* texel) const;
  /// With the texture's addressing and filter.
  Texel sample(float x, float y) const;
};

}  // namespace cukiln::detail::emulator
