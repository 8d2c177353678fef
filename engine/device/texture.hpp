#pragma once

#include <memory>

#include "cukiln/texture.hpp"
#include "device/device.hpp"

namespace cukiln::detail {

struct TextureState {
  std::shared_ptr<Device> device;
  TextureLayout layout;
  std::unique_ptr<DeviceTexture> texture;
};

struct TextureLimits {
  std::size_t alignment;  ///< Of the memory that a fetch texture reads.
  std::size_t width_1d;
  std::size_t width_2d;
  std::size_t height_2d;
};

void check_texture_limits(const TextureLimits& limits, const TextureLayout& layout);

/// Throws for options that CUDA would refuse without a reason, or would silently ignore.
TextureLayout plan_texture(const Texels& texels, TextureOptions options, bool in_place);

}  // namespace cukiln::detail
