#include "device/texture.hpp"

#include <cmath>

#include "device/arguments.hpp"
#include "device/copies.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "types/host_layout.hpp"

namespace cukiln::detail {
namespace {

[[noreturn]] void refuse_texture(std::string_view reason, std::string fix) {
  fail(code::invalid_argument, fmt::format("cannot make the texture: {}", reason), std::move(fix));
}

/// A half is a struct to the host. No other float of 16 bits counts as one.
Type texel_type_of(const HostType& element) {
  if (element.type.size != 2 || element.type.kind == TypeKind::signed_integer ||
      element.type.kind == TypeKind::unsigned_integer)
    return element.type;
  return {layout_of(element)->format == "f16" ? TypeKind::floating : TypeKind::structure, 2};
}

void check_texel_format(const HostType& element, const TextureOptions& options) {
  const auto [kind, size] = texel_type_of(element);
  const bool is_float = kind == TypeKind::floating;
  const bool is_number =
      is_float || kind == TypeKind::signed_integer || kind == TypeKind::unsigned_integer;
  if (!is_number || size > 4) {
    refuse_texture(fmt::format("its elements are '{}'", name_of(element)),
                   "use float, __half or a signed or unsigned integer of up to 32 bits, and "
                   "`channels` for vectors");
  }
  if (options.channels != 1 && options.channels != 2 && options.channels != 4) {
    refuse_texture(fmt::format("it has {} channels", options.channels), "use 1, 2 or 4");
  }
  if (options.normalized_values && (size == 4 || is_float)) {
    refuse_texture("only 8- and 16-bit integers can be read as normalized values",
                   "leave normalized_values out");
  }
  if ((options.filter == Filter::linear || options.level_filter == Filter::linear) && !is_float &&
      !options.normalized_values) {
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

void check_geometry(const TextureOptions& options) {
  if (options.depth != 0 && options.height == 0)
    refuse_texture("it has a depth but no height", "give the height too");
  if (options.depth != 0 && options.layers != 0)
    refuse_texture("a 3D texture cannot have layers", "give either depth or layers");
  if (options.levels == 1) {
    if (options.level_filter == Filter::point) return;
    refuse_texture("it filters between levels, but has only one", "give `levels`");
  }
  if (options.width == 0) refuse_texture("a mipmap's width has no default", "give `width`");
  const auto longest = std::max({options.width, options.height, options.depth});
  if (const int most = static_cast<int>(std::bit_width(longest));
      options.levels < 1 || options.levels > most) {
    refuse_texture(fmt::format("it has {} levels, but {} texels make at most {}", options.levels,
                               longest, most),
                   fmt::format("give from 1 to {}", most));
  }
  if (!options.normalized_coordinates)
    refuse_texture("a mipmap works only with normalized coordinates", "set normalized_coordinates");
}

void check_in_place(const TextureOptions& options, bool is_pitched) {
  if (options.depth != 0 || options.layers != 0 || options.levels != 1 || options.writable) {
    refuse_texture("one that reads memory in place has no depth, layers, levels or surfaces",
                   "use Engine::texture");
  }
  if (!is_pitched && (options.height != 0 || options.filter != Filter::point ||
                      options.address != AddressMode::clamp || options.normalized_coordinates)) {
    refuse_texture("tex1Dfetch has no second dimension, filtering or addressing",
                   "use Engine::texture");
  }
}

void take_sizes_from(const Rows& rows, TextureLayout& layout) {
  auto& options = layout.options;
  const auto width = rows.width / options.channels;
  if (options.width == 0) options.width = width;
  if (options.height == 0) options.height = rows.height;
  if (width == 0 || rows.height == 0 || rows.width % options.channels != 0 ||
      options.width != width || options.height != rows.height) {
    refuse_texture(
        fmt::format("{} x {} elements are not {} x {} texels of {}", rows.width, rows.height,
                    options.width, options.height, counted(options.channels, "channel")),
        "make each row width x channels elements long, and leave the sizes out");
  }
  layout.pitch_bytes = rows.pitch * rows.element_size;
}

void take_sizes_from(std::size_t count, TextureLayout& layout) {
  auto& options = layout.options;
  const auto first = layout.level(0);
  // Each division comes first, so that nothing overflows.
  const auto room = count / options.channels / first.rows / first.planes;
  if (options.width == 0) options.width = room;
  if (options.width != 0 && options.width <= room && layout.bytes() == count * layout.element.size)
    return;
  refuse_texture(
      fmt::format("{} do not fill {} x {}{} texels of {}{}", counted(count, "element"),
                  options.width, first.rows,
                  first.planes > 1 ? fmt::format(" x {}", first.planes) : "",
                  counted(options.channels, "channel"),
                  options.levels > 1 ? fmt::format(" in {} levels", options.levels) : ""),
      "pass `channels` elements for each texel of each level, and at least one");
}

}  // namespace

TextureKind kind_of(const TextureLayout& layout) {
  using enum TextureKind;
  const auto& options = layout.options;
  const bool is_flat = options.height == 0;
  if (layout.in_place != nullptr) return is_flat ? fetch : pitched;
  if (options.depth != 0) return volume;
  if (options.layers != 0) return is_flat ? lines : planes;
  if (options.levels > 1) return is_flat ? mipmapped_line : mipmapped_plane;
  return is_flat ? line : plane;
}

void check_texture_limits(const TextureLimits& limits, const TextureLayout& layout) {
  if (reinterpret_cast<std::uintptr_t>(layout.in_place) % limits.alignment != 0) {
    refuse_texture(fmt::format("its memory is not aligned to {} bytes", limits.alignment),
                   "start it at the beginning of a buffer");
  }
  const auto [width, rows, planes] = layout.level(0);
  const auto [most_width, most_rows, most_planes] = limits.sizes;
  if (const auto pitch = layout.pitch_bytes;
      pitch != 0 && (pitch % limits.pitch_alignment != 0 || pitch > most_planes)) {
    refuse_texture(
        fmt::format("its pitch is {} bytes, and the device takes multiples of {} up to {}", pitch,
                    limits.pitch_alignment, most_planes),
        "take the memory from Engine::allocate_pitched");
  }
  if (width <= most_width && rows <= most_rows && planes <= most_planes) return;
  const auto third = [&](std::size_t size) {
    return layout.options.depth + layout.options.layers > 0 ? fmt::format(" x {}", size) : "";
  };
  refuse_texture(fmt::format("{} x {}{} texels exceed the device's limit of {} x {}{}", width, rows,
                             third(planes), most_width, most_rows, third(most_planes)),
                 kind_of(layout) == TextureKind::line
                     ? "split it, or use Engine::fetch_texture for long 1D data"
                     : "split it");
}

TextureLayout plan_texture(const Texels& texels, TextureOptions options, bool in_place,
                           const Rows* rows) {
  check_texel_format(*texels.element, options);
  if ((options.address == AddressMode::wrap || options.address == AddressMode::mirror) &&
      !options.normalized_coordinates) {
    refuse_texture("wrap and mirror work only with normalized coordinates",
                   "set normalized_coordinates");
  }
  if (in_place) check_in_place(options, rows != nullptr);
  check_geometry(options);
  TextureLayout layout{texel_type_of(*texels.element), options,
                       in_place ? texels.address : nullptr};
  rows != nullptr ? take_sizes_from(*rows, layout) : take_sizes_from(texels.count, layout);
  check_border(layout);
  return layout;
}

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

unsigned long long Texture::handle() const noexcept {
  return state_ ? state_->texture->handle() : 0;
}

Surface Texture::surface(int level) const {
  const auto& [device, layout, texture, kept] = detail::require(state_, "the texture");
  if (!layout.options.writable) {
    detail::fail(detail::code::invalid_argument,
                 "the texture is not writable, so it has no surface",
                 "set TextureOptions::writable");
  }
  if (level < 0 || level >= layout.options.levels) {
    detail::fail(detail::code::invalid_argument,
                 fmt::format("the texture has {}, and no level {}",
                             detail::counted(layout.options.levels, "level"), level),
                 "count them from 0");
  }
  Surface surface;
  surface.state_ = state_;
  surface.owner_ = owner_;
  surface.uses_ = uses_;
  surface.handle_ = texture->surface(level);
  return surface;
}

void Texture::copy(const detail::Texels& texels, Way way, const StreamRef* stream) const {
  const auto& state = detail::require(state_, "the texture");
  const auto& layout = state.layout;
  if (layout.in_place != nullptr) {
    detail::fail(detail::code::invalid_argument,
                 fmt::format("a {} texture has no texels of its own",
                             layout.pitch_bytes != 0 ? "pitched" : "fetch"),
                 "use the memory that it reads");
  }
  const auto count = layout.bytes() / layout.element.size;
  if (detail::texel_type_of(*texels.element) != layout.element || texels.count != count) {
    detail::fail(
        detail::code::invalid_argument,
        fmt::format("the texture has {} of {}, but got {} of '{}'",
                    detail::counted(count, "element"), detail::counted(layout.element.size, "byte"),
                    texels.count, name_of(*texels.element)),
        "pass the same type and number of elements that it was made from");
  }
  const bool is_on_device = texels.device != nullptr;
  const auto other =
      is_on_device ? *texels.device : detail::Memory{.address = const_cast<void*>(texels.address)};
  state.device->require_own(device_of(other.owner), way == Way::in ? "the source of the texels"
                                                                   : "the target of the texels");
  detail::queue_on(*state.device, other, {}, stream,
                   [&](void* address, void*, CUstream_st* handle) {
                     way == Way::in ? state.texture->write(address, is_on_device, handle)
                                    : state.texture->read(address, is_on_device, handle);
                     if (uses_ != nullptr) uses_->note(handle);
                   });
}

}  // namespace cukiln::inline CUKILN_RELEASE
