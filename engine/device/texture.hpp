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

/// Throws for options that CUDA would refuse without a reason, or would silently ignore.
TextureLayout plan_texture(const Texels& texels, TextureOptions options, bool in_place);

}  // namespace cukiln::detail
