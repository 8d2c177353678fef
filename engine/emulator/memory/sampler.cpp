#include "emulator/memory/sampler.hpp"

#include <cstring>

#include "emulator/memory/texture_filter.hpp"

// CUDA's documentation gives the formulas, and says that weights have 8 bits. Where and how the
// hardware rounds was measured on an H100 and an H200.
namespace cukiln::detail::emulator {
namespace {

constexpr S64 in_border = -1;

/// The two texels that a coordinate lies between, and the weight of the second.
struct Neighbours {
  std::array<S64, 2> index;
  S64 weight;
};

S64 apply_address_mode(AddressMode mode, S64 index, S64 size) {
  if (index >= 0 && index < size) return index;
  if (mode == AddressMode::clamp) return std::clamp<S64>(index, 0, size - 1);
  if (mode == AddressMode::border) return in_border;
  const auto in_period = (index % (2 * size) + 2 * size) % (2 * size);
  return mode == AddressMode::wrap ? in_period % size
                                   : std::min(in_period, 2 * size - 1 - in_period);
}

/// A normalized coordinate is first cut to so many bits of fraction.
int coordinate_bits(const TextureOptions& options, const TextureLayout::Level& level,
                    std::size_t axis) {
  const int by_depth = options.depth > 0 && level.planes > 2300 ? 22 : 21;
  const auto side = std::max(level.width, level.rows);
  if (axis == 2 || side <= 8192) return by_depth;
  return side <= (options.levels > 1 || options.layers > 0 ? 16'384 : 65'536) ? 22 : 23;
}

double in_texels(const TextureOptions& options, float coordinate, std::size_t size, int bits) {
  double value = std::isnan(coordinate) ? 0 : flush_subnormal(coordinate);
  if (options.address == AddressMode::wrap || options.address == AddressMode::mirror)
    value = std::isinf(value) ? 0 : std::fmod(value, 2);
  value = std::clamp(value, -0x1p20, 0x1p20);
  if (!options.normalized_coordinates) return value;
  const double steps = 1 << bits;
  return std::floor(value * steps) / steps * static_cast<double>(size);
}

Neighbours neighbours_of(AddressMode mode, Filter filter, double place, S64 size) {
  const auto fixed =
      filter == Filter::point
          ? static_cast<S64>(std::floor(place)) * whole_weight
          : static_cast<S64>(std::floor(place * whole_weight + 0.5)) - whole_weight / 2;
  const auto first = apply_address_mode(mode, fixed >> 8, size);
  const auto second = apply_address_mode(mode, (fixed >> 8) + 1, size);
  const bool is_clamped = mode == AddressMode::clamp && first == second;
  return {{first, second}, is_clamped ? 0 : fixed & (whole_weight - 1)};
}

bool is_half_type(Type element) {
  return element == Type{TypeKind::floating, 2};
}

/// The bits of the integer that stands for 1.0.
int magnitude_bits(Type element) {
  return 8 * static_cast<int>(element.size) - (is_signed_type(element) ? 1 : 0);
}

/// As an element of the texture.
U32 border_element(const TextureLayout& layout, int channel) {
  const float value = layout.options.border[channel];
  if (is_half_type(layout.element))
    return widened(F16::of({.rounding = Rounding::zero}, value).bits);
  if (!layout.options.normalized_values) return layout.border_bits(channel);
  const int bits = magnitude_bits(layout.element);
  if (std::isnan(value) || (value < 0 && !is_signed_type(layout.element))) return 0;
  const auto fixed = static_cast<S32>(std::ldexp(std::min(std::abs(value), 1.0F), bits + 4));
  const S32 magnitude = (fixed - (fixed >> bits) + 7) >> 4;
  return value < 0 ? -magnitude : magnitude;
}

U32 read_channel(Type element, const std::byte* texel, int channel) {
  U32 bits = 0;
  std::memcpy(&bits, texel + channel * element.size, element.size);
  if (is_half_type(element)) return widened(bits);
  const int unused = 32 - 8 * static_cast<int>(element.size);
  return is_signed_type(element) ? static_cast<S32>(bits << unused) >> unused : bits;
}

U32 unfiltered(const TextureLayout& layout, U32 element) {
  if (!layout.options.normalized_values) return element;
  return normalized(static_cast<S32>(element), magnitude_bits(layout.element));
}

/// The texels that a lookup takes. Their weights add up to a whole.
class Footprint {
 public:
  Footprint(const Sampler& sampler, Sampler::Source& source) : sampler_(sampler), source_(source) {}

  void add_level(int number, const Sampler::Point& point, S64 weight) {
    const auto [columns, rows, planes] =
        neighbours_in(number, point, sampler_.layout.options.filter);
    const S64 near = part_of(weight, whole_weight - planes.weight);
    for (int k = 0; k < (planes.weight > 0 ? 2 : 1); ++k) {
      const S64 whole = k == 0 ? near : weight - near;
      if (whole == 0) continue;
      const S64 right = part_of(whole, columns.weight);
      const S64 first = part_of(whole - right, whole_weight - rows.weight);
      const S64 last = part_of(right, rows.weight);
      const std::array weights{first, right - last, whole - right - first, last};
      for (int j = 0; j < (rows.weight > 0 ? 2 : 1); ++j) {
        for (int i = 0; i < (columns.weight > 0 ? 2 : 1); ++i)
          texels_[count_++] = {find(number, columns.index[i], rows.index[j], planes.index[k]),
                               weights[2 * j + i], 2 * number + k};
      }
    }
  }

  /// Around the point, from the lower left on.
  Sampler::Texel gather(const Sampler::Point& point, int channel) const {
    const auto [columns, rows, planes] = neighbours_in(0, point, Filter::linear);
    const auto at = [&, &columns = columns, &rows = rows, &planes = planes](int i, int j) {
      const auto& layout = sampler_.layout;
      const Tap tap{element_of(find(0, columns.index[i], rows.index[j], planes.index[0]), channel),
                    whole_weight, 0};
      if (layout.options.normalized_values) return filter_integers(layout.element, {&tap, 1});
      if (layout.element.kind != TypeKind::floating) return tap.bits;
      return std::bit_cast<U32>(flush_subnormal(from_bits<float>(tap.bits)));
    };
    return {at(0, 1), at(1, 1), at(1, 0), at(0, 0)};
  }

  U32 filter(int channel) const {
    const auto& layout = sampler_.layout;
    std::array<Tap, 16> taps{};
    for (std::size_t i = 0; i < count_; ++i)
      taps[i] = {element_of(texels_[i].data, channel), texels_[i].weight, texels_[i].pass};
    if (layout.options.filter == Filter::point && layout.options.level_filter == Filter::point)
      return unfiltered(layout, taps[0].bits);
    const std::span used(taps.data(), count_);
    if (layout.options.normalized_values) return filter_integers(layout.element, used);
    return filter_floats(is_half_type(layout.element) ? f16_format : f32_format, used);
  }

 private:
  struct Weighted {
    const std::byte* data;  // Null in the border.
    S64 weight;
    int pass;
  };

  static S64 part_of(S64 whole, S64 weight) { return (whole * weight + whole_weight / 2) >> 8; }

  std::array<Neighbours, 3> neighbours_in(int number, const Sampler::Point& point,
                                          Filter filter) const {
    const auto& options = sampler_.layout.options;
    const auto level = sampler_.layout.level(number);
    const auto along = [&](std::size_t axis, std::size_t size) {
      return neighbours_of(
          options.address, filter,
          in_texels(options, point.coordinates[axis], size, coordinate_bits(options, level, axis)),
          static_cast<S64>(size));
    };
    const S64 layer = std::min<S64>(point.layer, static_cast<S64>(level.planes) - 1);
    return {along(0, level.width), options.height == 0 ? Neighbours{} : along(1, level.rows),
            options.depth == 0 ? Neighbours{{layer, layer}, 0} : along(2, level.planes)};
  }

  const std::byte* find(int number, S64 column, S64 row, S64 plane) const {
    if (column == in_border || row == in_border || plane == in_border) return source_.take_border();
    const auto& layout = sampler_.layout;
    const auto level = layout.level(number);
    const auto pitch =
        layout.pitch_bytes != 0 ? layout.pitch_bytes : level.width * layout.texel_bytes();
    return source_.take(sampler_.offset_of(number) + (plane * level.rows + row) * pitch +
                        column * layout.texel_bytes());
  }

  U32 element_of(const std::byte* texel, int channel) const {
    const auto& layout = sampler_.layout;
    return texel == nullptr ? border_element(layout, channel)
                            : read_channel(layout.element, texel, channel);
  }

  const Sampler& sampler_;
  Sampler::Source& source_;
  std::array<Weighted, 16> texels_{};
  std::size_t count_ = 0;
};

}  // namespace

Geometry Sampler::geometry() const {
  const auto& options = layout.options;
  if (layout.in_place != nullptr && layout.pitch_bytes == 0) return Geometry::linear;
  if (options.layers > 0) return options.height == 0 ? Geometry::lines : Geometry::planes;
  return options.depth > 0    ? Geometry::volume
         : options.height > 0 ? Geometry::plane
                              : Geometry::line;
}

bool Sampler::copies() const {
  const auto& options = layout.options;
  return options.filter == Filter::point && options.level_filter == Filter::point &&
         !options.normalized_values && !is_half_type(layout.element);
}

std::size_t Sampler::offset_of(int level) const {
  std::size_t earlier = 0;
  for (int number = 0; number < level; ++number) earlier += layout.level(number).texels();
  return earlier * layout.texel_bytes();
}

Sampler::Texel Sampler::fetch(Source& source, U32 index) const {
  Texel channels{};
  if (index >= layout.options.width) return channels;
  const auto* texel = source.take(index * layout.texel_bytes());
  for (int i = 0; i < layout.options.channels; ++i)
    channels[i] = unfiltered(layout, read_channel(layout.element, texel, i));
  return channels;
}

Sampler::Texel Sampler::sample(Source& source, const Point& point) const {
  const auto& options = layout.options;
  const double wanted =
      std::isnan(point.level) ? 0 : std::clamp<double>(point.level, 0, options.levels - 1);
  auto level = static_cast<S64>(wanted * whole_weight);
  if (options.level_filter == Filter::point) level = (level + whole_weight / 2) & -whole_weight;
  const S64 coarser = level % whole_weight;
  Footprint footprint(*this, source);
  footprint.add_level(static_cast<int>(level / whole_weight), point, whole_weight - coarser);
  if (coarser > 0) footprint.add_level(static_cast<int>(level / whole_weight) + 1, point, coarser);
  Texel channels{};
  for (int channel = 0; channel < options.channels; ++channel)
    channels[channel] = footprint.filter(channel);
  return channels;
}

Sampler::Texel Sampler::gather(Source& source, const Point& point, int channel) const {
  return channel < layout.options.channels ? Footprint(*this, source).gather(point, channel)
                                           : Texel{};
}

}  // namespace cukiln::detail::emulator
