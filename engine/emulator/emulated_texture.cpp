#include "device/texture.hpp"
#include "emulator/emulated_device.hpp"

namespace cukiln::detail::emulator {
namespace {

/// Those of an H100, in the order of TextureKind.
constexpr auto largest_textures = std::to_array<TextureLimits::Sizes>({{1 << 28, 1, 1},
                                                                       {131'072, 65'000, 2'097'120},
                                                                       {131'072, 1, 1},
                                                                       {131'072, 65'536, 1},
                                                                       {16'384, 16'384, 16'384},
                                                                       {32'768, 1, 2048},
                                                                       {32'768, 32'768, 2048},
                                                                       {32'768, 1, 1},
                                                                       {32'768, 32'768, 1}});

class EmulatedTexture final : public DeviceTexture {
 public:
  EmulatedTexture(std::shared_ptr<EmulatedDevice> device, const TextureLayout& layout)
      : device_(std::move(device)),
        sampler_{layout},
        handle_(handles_made_.fetch_add(1 + layout.options.levels) + 1) {
    const auto idle = device_->lock();
    if (layout.in_place != nullptr) {
      device_->region_holding(layout.in_place, layout.row_bytes());
      sampler_.address = reinterpret_cast<std::uintptr_t>(layout.in_place);
    } else {
      sampler_.address =
          own_.emplace(Allocation{&device_->machine(), Allocation::Kind::texture, layout.bytes()})
              ->base;
    }
    device_->machine().textures[handle_] = &sampler_;
  }
  ~EmulatedTexture() override {
    device_->when_idle([this] {
      device_->machine().textures.erase(handle_);
      own_.reset();
    });
  }

  void write(const void* source, bool from_device, CUstream_st* stream) override {
    const auto turn = device_->take_turn(stream);
    device_->transfer(texels(), source, sampler_.layout.bytes(),
                      from_device ? CopyDirection::on_device : CopyDirection::to_device, stream,
                      "a copy to a texture");
  }

  void read(void* target, bool to_device, CUstream_st* stream) override {
    const auto turn = device_->take_turn(stream);
    device_->transfer(target, texels(), sampler_.layout.bytes(),
                      to_device ? CopyDirection::on_device : CopyDirection::to_host, stream,
                      "a copy from a texture");
  }

  unsigned long long handle() const override { return handle_; }
  unsigned long long surface(int level) const override { return handle_ + 1 + level; }

 private:
  // NOLINTNEXTLINE(performance-no-int-to-ptr): an address that only kernels can use.
  void* texels() const { return reinterpret_cast<void*>(sampler_.address); }

  /// No handle is used twice, or by two devices, so a stale one is always noticed.
  static inline std::atomic<unsigned long long> handles_made_ = 0;

  std::shared_ptr<EmulatedDevice> device_;
  std::optional<OwnedRegion> own_;  // Unless it reads a buffer in place.
  Sampler sampler_;
  unsigned long long handle_;  // Those of its surfaces follow.
};

}  // namespace

std::unique_ptr<DeviceTexture> EmulatedDevice::create_texture(const TextureLayout& layout) {
  check_texture_limits({512, 32, largest_textures.at(static_cast<std::size_t>(kind_of(layout)))},
                       layout);
  return std::make_unique<EmulatedTexture>(shared_from_this(), layout);
}

bool EmulatedDevice::is_texture(unsigned long long handle) {
  const auto idle = lock();
  return machine_.textures.contains(handle);
}

}  // namespace cukiln::detail::emulator
