#include "device/cuda/cuda_uses.hpp"
#include "device/texture.hpp"

namespace cukiln::detail::cuda {
namespace {

Format format_of(Type element) {
  if (element.kind == TypeKind::floating) return element.size == 2 ? Format::f16 : Format::f32;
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
  if (options.levels == 1) return sampling;
  sampling.flags |= TextureDescriptor::exact_levels;
  sampling.linear_level_filter = options.level_filter == Filter::linear ? 1 : 0;
  sampling.last_level = static_cast<float>(options.levels - 1);
  return sampling;
}

TextureLimits texture_limits_of(const CudaDevice& device, const TextureLayout& layout) {
  using enum DeviceAttribute;
  const auto limit = [&device](DeviceAttribute which, int after = 0) {
    return static_cast<std::size_t>(device.driver().attribute(
        static_cast<DeviceAttribute>(static_cast<int>(which) + after), device.info().index));
  };
  // In the order of TextureKind: the attribute of the width, and how many there are.
  constexpr auto attributes =
      std::to_array<std::pair<DeviceAttribute, int>>({{max_texture_1d_linear, 1},
                                                      {max_texture_2d_linear, 3},
                                                      {max_texture_1d, 1},
                                                      {max_texture_2d, 2},
                                                      {max_texture_3d, 3},
                                                      {max_texture_1d_layered, 2},
                                                      {max_texture_2d_layered, 3},
                                                      {max_texture_1d_mipmapped, 1},
                                                      {max_texture_2d_mipmapped, 2}});
  const auto kind = kind_of(layout);
  const auto [first, count] = attributes.at(static_cast<std::size_t>(kind));
  TextureLimits limits{limit(texture_alignment), limit(texture_pitch_alignment), {1, 1, 1}};
  for (int i = 0; i < count; ++i) limits.sizes.at(i) = limit(first, i);
  if (kind == TextureKind::lines) std::swap(limits.sizes[1], limits.sizes[2]);
  if (kind == TextureKind::line && layout.options.writable) limits.sizes[0] = limit(max_surface_1d);
  return limits;
}

/// The driver's objects of one texture.
struct TextureParts {
  CUmipmappedArray_st* mipmap = nullptr;
  std::vector<CUarray_st*> levels{};
  std::vector<TextureHandle> surfaces{};
  TextureHandle texture = 0;

  void destroy(const Driver& driver) const {
    if (texture != 0) driver.cuTexObjectDestroy(texture);
    for (const auto surface : surfaces) driver.cuSurfObjectDestroy(surface);
    if (mipmap != nullptr) {
      driver.cuMipmappedArrayDestroy(mipmap);
    } else if (!levels.empty()) {
      driver.cuArrayDestroy(levels[0]);
    }
  }
};

class CudaTexture final : public DeviceTexture {
 public:
  CudaTexture(std::shared_ptr<CudaDevice> device, const TextureLayout& layout)
      : device_(std::move(device)),
        driver_(device_->driver()),
        layout_(layout),
        uses_(*device_, Uses::Follow::never, layout.in_place) {}
  ~CudaTexture() override {
    const auto handle = parts_.texture;
    if (handle == 0 && parts_.mipmap == nullptr && parts_.levels.empty()) return;
    uses_.retire(Retired::Kind::texture, handle, layout_.in_place != nullptr ? 0 : layout_.bytes(),
                 [&driver = driver_, parts = std::move(parts_)] { parts.destroy(driver); });
  }

  /// Apart from the constructor, so that the destructor cleans up after a failure.
  void create() {
    const auto resource = layout_.in_place != nullptr ? memory_in_place() : allocate();
    const auto sampling = sampling_of(layout_);
    device_->check(device_->allocate_by([&] {
      return driver_.cuTexObjectCreate(&parts_.texture, &resource, &sampling, nullptr);
    }),
                   "creating a texture");
    if (!layout_.options.writable) return;
    for (auto* level : parts_.levels) {
      const auto array = resource_of(ResourceDescriptor::array, level);
      TextureHandle surface = 0;
      device_->check(driver_.cuSurfObjectCreate(&surface, &array), "creating a surface");
      parts_.surfaces.push_back(surface);
    }
  }

  void write(const void* other, bool is_on_device, Stream stream) override {
    copy(other, is_on_device, true, stream);
  }
  void read(void* other, bool is_on_device, Stream stream) override {
    copy(other, is_on_device, false, stream);
  }

  unsigned long long handle() const override { return parts_.texture; }
  unsigned long long surface(int level) const override { return parts_.surfaces.at(level); }
  Uses* uses() override { return &uses_; }

 private:
  static ResourceDescriptor resource_of(ResourceDescriptor::Kind kind, const void* memory) {
    ResourceDescriptor resource{};
    resource.kind = kind;
    resource.memory = memory;
    return resource;
  }

  ResourceDescriptor memory_in_place() const {
    const auto& options = layout_.options;
    const bool is_pitched = layout_.pitch_bytes != 0;
    auto resource = resource_of(
        is_pitched ? ResourceDescriptor::pitched : ResourceDescriptor::linear, layout_.in_place);
    resource.format = format_of(layout_.element);
    resource.channels = options.channels;
    resource.width = is_pitched ? options.width : layout_.row_bytes();
    resource.rows = options.height;
    resource.pitch = layout_.pitch_bytes;
    return resource;
  }

  ResourceDescriptor allocate() {
    constexpr auto doing = "allocating a texture";
    const auto& options = layout_.options;
    const ArrayDescriptor shape{options.width,
                                options.height,
                                options.depth + options.layers,
                                format_of(layout_.element),
                                static_cast<unsigned>(options.channels),
                                (options.layers > 0 ? ArrayDescriptor::layered : 0U) |
                                    (options.writable ? ArrayDescriptor::surface : 0U)};
    CUarray_st* array = nullptr;
    if (options.levels == 1) {
      device_->check(device_->allocate_by([&] { return driver_.cuArray3DCreate(&array, &shape); }),
                     doing);
      parts_.levels = {array};
      return resource_of(ResourceDescriptor::array, array);
    }
    device_->check(device_->allocate_by([&] {
      return driver_.cuMipmappedArrayCreate(&parts_.mipmap, &shape, options.levels);
    }),
                   doing);
    for (int level = 0; level < options.levels; ++level) {
      device_->check(driver_.cuMipmappedArrayGetLevel(&array, parts_.mipmap, level), doing);
      parts_.levels.push_back(array);
    }
    return resource_of(ResourceDescriptor::mipmapped_array, parts_.mipmap);
  }

  void copy(const void* other, bool is_on_device, bool is_write, Stream stream) {
    const CudaDevice::Scope scope(*device_);
    const auto* place = static_cast<const std::byte*>(other);
    for (int number = 0; number < layout_.options.levels; ++number) {
      const auto level = layout_.level(number);
      const auto row_bytes = level.width * layout_.texel_bytes();
      Copy3D copy{Copy3D::Side::at(place, is_on_device ? Copy3D::device : Copy3D::host, row_bytes,
                                   level.rows),
                  Copy3D::Side::at(nullptr, Copy3D::array), row_bytes, level.rows, level.planes};
      copy.to.array = parts_.levels.at(number);
      if (!is_write) std::swap(copy.from, copy.to);
      device_->check(driver_.cuMemcpy3DAsync(&copy, stream), "copying texels");
      place += level.texels() * layout_.texel_bytes();
    }
  }

  const std::shared_ptr<CudaDevice> device_;
  const Driver& driver_;
  const TextureLayout layout_;
  CudaUses uses_;
  TextureParts parts_;
};

}  // namespace

std::unique_ptr<DeviceTexture> CudaDevice::create_texture(const TextureLayout& layout) {
  const Scope scope(*this);
  const OutsideCapture outside(driver_);
  check_texture_limits(texture_limits_of(*this, layout), layout);
  auto texture = std::make_unique<CudaTexture>(shared_from_this(), layout);
  texture->create();
  return texture;
}

bool CudaDevice::is_texture(unsigned long long handle) {
  const Scope scope(*this);
  if (retirement_.holds_texture(handle)) return false;
  ResourceDescriptor resource{};
  const auto status = driver_.cuTexObjectGetResourceDesc(&resource, handle);
  if (status != invalid_value) check(status, "examining a texture");
  return status == success;
}

}  // namespace cukiln::detail::cuda
