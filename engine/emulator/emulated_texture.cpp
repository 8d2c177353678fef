#include <cstring>

#include "device/texture.hpp"
#include "emulator/emulated_device.hpp"

namespace cukiln::detail::emulator {
namespace {

constexpr TextureLimits emulated_texture_limits{
    .alignment = 512, .width_1d = 131'072, .width_2d = 131'072, .height_2d = 65'536};

class EmulatedTexture final : public DeviceTexture {
 public:
  EmulatedTexture(std::shared_ptr<EmulatedDevice> device, const TextureLayout& layout)
      : device_(std::move(device)), sampler_{layout, {}} {
    if (layout.in_place == nullptr) sampler_.texels.resize(layout.row_bytes() * layout.rows());
    const auto idle = device_->lock();
    if (layout.in_place != nullptr) device_->host_pointer(layout.in_place, layout.row_bytes());
    device_->machine().textures[handle_] = &sampler_;
  }
  ~EmulatedTexture() override {
    const auto idle = device_->lock();
    device_->machine().textures.erase(handle_);
  }

  void write(const void* source, bool from_device, CUstream_st* stream) override {
    const auto turn = device_->take_turn(stream);
    const auto bytes = sampler_.texels.size();
    std::memcpy(sampler_.texels.data(), from_device ? device_->host_pointer(source, bytes) : source,
                bytes);
  }

  unsigned long long handle() const override { return handle_; }

 private:
  /// No handle is used twice, or by two devices, so a stale one is always noticed.
  static inline std::atomic<unsigned long long> handles_made_ = 0;

  std::shared_ptr<EmulatedDevice> device_;
  Sampler sampler_;
  unsigned long long handle_ = ++handles_made_;
};

}  // namespace

std::unique_ptr<DeviceTexture> EmulatedDevice::create_texture(const TextureLayout& layout) {
  check_texture_limits(emulated_texture_limits, layout);
  return std::make_unique<EmulatedTexture>(shared_from_this(), layout);
}

bool EmulatedDevice::is_texture(unsigned long long handle) {
  const auto idle = lock();
  return machine_.textures.contains(handle);
}

}  // namespace cukiln::detail::emulator
