#pragma once

#include <array>
#include <memory>

#include "cukiln/pitched.hpp"
#include "cukiln/texture.hpp"
#include "device/device.hpp"

namespace cukiln::detail {

struct TextureState {
  std::shared_ptr<Device> device;
  TextureLayout layout;
  std::unique_ptr<DeviceTexture> texture;
  std::vector<std::shared_ptr<void>> kept{};  ///< The buffer that it reads in place.
};

/// The kinds of texture that have limits of their own.
enum class TextureKind {
  fetch,
  pitched,
  line,
  plane,
  volume,
  lines,
  planes,
  mipmapped_line,
  mipmapped_plane
};

struct TextureLimits {
  using Sizes = std::array<std::size_t, 3>;

  std::size_t alignment;        ///< Of the memory that is read in place.
  std::size_t pitch_alignment;  ///< In bytes.
  /// The width, the rows, and the planes or else the pitch in bytes.
  Sizes sizes;
};

TextureKind kind_of(const TextureLayout& layout);
void check_texture_limits(const TextureLimits& limits, const TextureLayout& layout);

/// Throws for options that CUDA would refuse without a reason, or would silently ignore.
TextureLayout plan_texture(const Texels& texels, TextureOptions options, bool in_place,
                           const Rows* rows = nullptr);

}  // namespace cukiln::detail
