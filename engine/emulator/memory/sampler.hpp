#pragma once

#include <array>
#include <cstdint>
#include <span>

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

  /// Where one lookup finds the texels. It notes the up to 16 that it takes.
  class Source {
   public:
    explicit Source(const std::byte* data) : data_(data) {}

    const std::byte* take(std::size_t offset) { return taken_[count_++] = data_ + offset; }
    const std::byte* take_border() { return taken_[count_++] = nullptr; }
    /// In order, with null for the border.
    std::span<const std::byte* const> taken() const { return {taken_.data(), count_}; }

   private:
    const std::byte* data_;
    std::array<const std::byte*, 16> taken_{};
    std::size_t count_ = 0;
  };

  TextureLayout layout;
  std::uint64_t address = 0;  ///< Of the texels, in global memory.

  Geometry geometry() const;
  /// Whether a lookup gives the elements of one texel as they are.
  bool copies() const;
  /// Of a level, among the texels.
  std::size_t offset_of(int level) const;

  /// Outside the texture, it reads zeros.
  Texel fetch(Source& source, std::uint32_t index) const;
  /// With the texture's addressing and filters.
  Texel sample(Source& source, const Point& point) const;
  /// One channel of the four texels that a linear filter would take.
  Texel gather(Source& source, const Point& point, int channel) const;
};

}  // namespace cukiln::detail::emulator
