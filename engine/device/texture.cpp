#include "device/texture.hpp"

#include <cmath>

#include "device/arguments.hpp"
#include "device/moving_memory.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

[[noreturn]] void refuse_texture(std::string_view reason, std::string fix) {
  fail(code::invalid_argument, fmt::format("cannot make the texture: {}", reason), std::move(fix));
}

void check_texel_format(const HostType& element, const TextureOptions& options) {
  const auto [kind, size] = element.type;
  const bool is_float = kind == TypeKind::floating;
  const bool is_number =
      is_float || kind == TypeKind::signed_integer || kind == TypeKind::unsigned_integer;
  if (!is_number || size > 4 || (is_float && size != 4)) {
    refuse_texture(
        fmt::format("its elements are '{}'", name_of(element)),
        "use float or a signed or unsigned integer of up to 32 bits, and `channels` for vectors");
  }
  if (options.channels != 1 && options.channels != 2 && options.channels != 4) {
    refuse_texture(fmt::format("it has {} channels", options.channels), "use 1, 2 or 4");
  }
  if (options.normalized_values && size == 4) {
    refuse_texture("only 8- and 16-bit integers can be read as normalized values",
                   "leave normalized_values out");
  }
  if (options.filter == Filter::linear && !is_float && !options.normalized_values) {
    refuse_texture("linear filtering yields floats, but this texture yields integers",
                   "use float elements, or set normalized_values");
  }
}

void check_border(const TextureLayout& layout) {
  if (!layout.yields_integers()) return;
  const bool is_signed = layout.element.kind == TypeKind::signed_integer;
  const float end =
      std::ldexp(1.0F, 8 * static_cast<int>(layout.element.size) - (is_signed ? 1 : 0));
  for (const float value : layout.options.border) {
    if (value == std::trunc(value) && value < end && value >= (is_signed ? -end : 0)) continue;
    refuse_texture(fmt::format("its border, {}, is not a value of its elements", value),
                   "use a whole number in their range");
  }
}

}  // namespace

void check_texture_limits(const TextureLimits& limits, const TextureLayout& layout) {
  if (layout.in_place != nullptr) {
    if (reinterpret_cast<std::uintptr_t>(layout.in_place) % limits.alignment == 0) return;
    refuse_texture(fmt::format("its memory is not aligned to {} bytes", limits.alignment),
                   "start it at the beginning of a buffer");
  }
  const bool flat = layout.options.height == 0;
  const auto width = flat ? limits.width_1d : limits.width_2d;
  const auto height = flat ? 1 : limits.height_2d;
  if (layout.options.width <= width && layout.rows() <= height) return;
  refuse_texture(fmt::format("{} x {} texels exceed the device's limit of {} x {}",
                             layout.options.width, layout.rows(), width, height),
                 "split it, or use Engine::fetch_texture for long 1D data");
}

TextureLayout plan_texture(const Texels& texels, TextureOptions options, bool in_place) {
  check_texel_format(*texels.element, options);
  if ((options.address == AddressMode::wrap || options.address == AddressMode::mirror) &&
      !options.normalized_coordinates) {
    refuse_texture("wrap and mirror work only with normalized coordinates",
                   "set normalized_coordinates");
  }
  if (in_place && (options.height != 0 || options.filter != Filter::point ||
                   options.address != AddressMode::clamp || options.normalized_coordinates)) {
    refuse_texture("tex1Dfetch has no second dimension, filtering or addressing",
                   "use Engine::texture");
  }
  TextureLayout layout{texels.element->type, options, in_place ? texels.address : nullptr};
  const auto width = texels.count / options.channels / layout.rows();
  if (width == 0 || width * options.channels * layout.rows() != texels.count ||
      (options.width != 0 && options.width != width)) {
    refuse_texture(
        fmt::format("{} do not fill {} x {} texels of {}", counted(texels.count, "element"),
                    options.width != 0 ? options.width : width, layout.rows(),
                    counted(options.channels, "channel")),
        "pass width x height x channels elements, and at least one");
  }
  check_border(layout);
  layout.options.width = width;
  return layout;
}

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

unsigned long long Texture::handle() const noexcept {
  return state_ ? state_->texture->handle() : 0;
}

void Texture::write(const detail::Texels& texels, const StreamRef* stream) const {
  const auto& [device, layout, texture] = detail::require(state_, "the texture");
  if (layout.in_place != nullptr) {
    detail::fail(detail::code::invalid_argument, "a fetch texture has no texels of its own",
                 "write to the memory that it reads");
  }
  const auto count = layout.row_bytes() * layout.rows() / layout.element.size;
  if (texels.element->type != layout.element || texels.count != count) {
    detail::fail(
        detail::code::invalid_argument,
        fmt::format("the texture has {} of {}, but got {} of '{}'",
                    detail::counted(count, "element"), detail::counted(layout.element.size, "byte"),
                    texels.count, name_of(*texels.element)),
        "pass the same type and number of elements that it was made from");
  }
  const auto owner = texels.device != nullptr ? texels.device->owner : detail::DeviceTag{};
  device->require_own(device_of(owner), "the source of the texels");
  auto* handle = stream != nullptr ? device->handle_of(*stream) : nullptr;
  {
    const detail::Anchor anchor({&owner, 1}, handle);
    texture->write(anchor.resolve(owner, texels.address), texels.device != nullptr, handle);
    anchor.note_use(owner, handle);
  }
  if (stream == nullptr) device->synchronize(handle);
}

}  // namespace cukiln::inline CUKILN_RELEASE
