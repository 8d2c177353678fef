#include "device/cuda/cuda_device.hpp"
#include "device/texture.hpp"

namespace cukiln::detail::cuda {
namespace {

Format format_of(Type element) {
  if (element.kind == TypeKind::floating) return Format::f32;
  const bool is_signed = element.kind == TypeKind::signed_integer;
  if (element.size == 1) return is_signed ? Format::s8 : Format::u8;
  if (element.size == 2) return is_signed ? Format::s16 : Format::u16;
  return is_signed ? Format::s32 : Format::u32;
}

TextureDescriptor sampling_of(const TextureLayout& layout) {
  // In the order of AddressMode.
  constexpr std::array modes{TextureDescriptor::clamp, TextureDescriptor::border,
                             TextureDescriptor::wrap, TextureDescriptor::mirror};
  const auto& options = layout.options;
  TextureDescriptor sampling{};
  sampling.address.fill(modes.at(static_cast<std::size_t>(options.address)));
  // A 1D texture is one row of a 2D one, which a filter would blend with the border above it.
  if (options.height == 0) sampling.address[1] = TextureDescriptor::clamp;
  sampling.linear_filter = options.filter == Filter::linear ? 1 : 0;
  for (int i = 0; i < options.channels; ++i)
    sampling.border_color[i] = std::bit_cast<float>(layout.border_bits(i));
  if (layout.yields_integers()) sampling.flags |= TextureDescriptor::read_as_integer;
  if (options.normalized_coordinates) sampling.flags |= TextureDescriptor::normalized_coordinates;
  return sampling;
}

TextureLimits texture_limits_of(const CudaDevice& device) {
  using enum DeviceAttribute;
  const auto limit = [&device](DeviceAttribute which) {
    return static_cast<std::size_t>(device.driver().attribute(which, device.info().index));
  };
  return {limit(texture_alignment), limit(max_texture_1d_width), limit(max_texture_2d_width),
          limit(max_texture_2d_height)};
}

class CudaTexture final : public DeviceTexture {
 public:
  CudaTexture(std::shared_ptr<CudaDevice> device, const TextureLayout& layout)
      : device_(std::move(device)), layout_(layout) {}
  ~CudaTexture() override {
    device_->release(true, [this] {
      if (handle_ != 0) device_->driver().cuTexObjectDestroy(handle_);
      if (array_ != nullptr) device_->driver().cuArrayDestroy(array_);
    });
  }

  /// Apart from the constructor, so that the destructor cleans up after a failure.
  void create() {
    const auto& driver = device_->driver();
    const auto format = format_of(layout_.element);
    const auto channels = static_cast<unsigned>(layout_.options.channels);
    ResourceDescriptor resource{
        ResourceDescriptor::linear, layout_.in_place, format, channels, layout_.row_bytes(), {}};
    if (layout_.in_place == nullptr) {
      const ArrayDescriptor shape{layout_.options.width, layout_.options.height, format, channels};
      device_->check(driver.cuArrayCreate(&array_, &shape), "allocating a texture");
      resource = {ResourceDescriptor::array, array_, {}, 0, 0, {}};
    }
    const auto sampling = sampling_of(layout_);
    device_->check(driver.cuTexObjectCreate(&handle_, &resource, &sampling, nullptr),
                   "creating a texture");
  }

  void write(const void* source, bool from_device, Stream stream) override {
    const CudaDevice::Scope scope(*device_);
    Copy2D copy{};
    copy.from.memory = from_device ? Copy2D::device : Copy2D::host;
    (from_device ? copy.from.device : copy.from.host) = source;
    copy.from.pitch = copy.row_bytes = layout_.row_bytes();
    copy.to.memory = Copy2D::array;
    copy.to.array = array_;
    copy.rows = layout_.rows();
    device_->check(device_->driver().cuMemcpy2DAsync(&copy, stream), "copying to a texture");
  }

  unsigned long long handle() const override { return handle_; }

 private:
  std::shared_ptr<CudaDevice> device_;
  TextureLayout layout_;
  CUarray_st* array_ = nullptr;
  TextureHandle handle_ = 0;
};

}  // namespace

std::unique_ptr<DeviceTexture> CudaDevice::create_texture(const TextureLayout& layout) {
  const Scope scope(*this);
  check_texture_limits(texture_limits_of(*this), layout);
  auto texture = std::make_unique<CudaTexture>(shared_from_this(), layout);
  texture->create();
  return texture;
}

bool CudaDevice::is_texture(unsigned long long handle) {
  const Scope scope(*this);
  ResourceDescriptor resource{};
  const auto status = driver_.cuTexObjectGetResourceDesc(&resource, handle);
  if (status != invalid_value) check(status, "examining a texture");
  return status == success;
}

}  // namespace cukiln::detail::cuda
