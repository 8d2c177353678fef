#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "cukiln/signature.hpp"
#include "cukiln/texture.hpp"

namespace cukiln::detail {

struct TextureLayout {
  /// In texels. The planes are the depth or the layers.
  struct Level {
    std::size_t width;
    std::size_t rows;
    std::size_t planes;

    std::size_t texels() const { return width * rows * planes; }
  };

  Type element{};
  TextureOptions options{};        ///< With the width filled in.
  const void* in_place = nullptr;  ///< The device memory that a fetch or a pitched texture reads.
  std::size_t pitch_bytes = 0;     ///< Of a pitched texture.

  std::size_t texel_bytes() const { return options.channels * element.size; }
  std::size_t row_bytes() const { return options.width * texel_bytes(); }
  Level level(int number) const {
    const auto halved = [number](std::size_t size) {
      return std::max<std::size_t>(size >> number, 1);
    };
    return {halved(options.width), halved(options.height),
            options.layers > 0 ? options.layers : halved(options.depth)};
  }
  /// Of all the levels.
  std::size_t bytes() const {
    std::size_t texels = 0;
    for (int number = 0; number < options.levels; ++number) texels += level(number).texels();
    return texels * texel_bytes();
  }
  bool yields_integers() const {
    return element.kind != TypeKind::floating && !options.normalized_values;
  }
  /// The hardware takes the border in the type that the texture yields.
  std::uint32_t border_bits(int channel) const {
    const float value = options.border[channel];
    return yields_integers() ? static_cast<std::uint32_t>(static_cast<std::int64_t>(value))
                             : std::bit_cast<std::uint32_t>(value);
  }
};

}  // namespace cukiln::detail
