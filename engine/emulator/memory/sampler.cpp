#include "emulator/memory/sampler.hpp"

#include <cstring>

#include "emulator/arithmetic/values.hpp"

// CUDA's documentation gives the formulas, and says that weights have 8 bits. Where and how the
// hardware rounds was measured on an H100 and an H200.
namespace cukiln::detail::emulator {
namespace {

constexpr S64 whole_weight = 256;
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

/// A normalized coordinate is first cut to fixed point, which is finer for a large texture.
double in_texels(const TextureOptions& options, float coordinate, std::size_t size) {
  double value = std::isnan(coordinate) ? 0 : flush_subnormal(coordinate);
  if (options.address == AddressMode::wrap || options.address == AddressMode::mirror)
    value = std::isinf(value) ? 0 : std::fmod(value, 2);
  value = std::clamp(value, -0x1p20, 0x1p20);
  if (!options.normalized_coordinates) return value;
  const auto longest = std::max(options.width, options.height);
  const double steps = longest <= 8192 ? 0x1p21 : longest <= 65'536 ? 0x1p22 : 0x1p23;
  return std::floor(value * steps) / steps * static_cast<double>(size);
}

Neighbours neighbours_of(const TextureOptions& options, float coordinate, std::size_t size) {
  const double place = in_texels(options, coordinate, size);
  const auto fixed =
      options.filter == Filter::point
          ? static_cast<S64>(std::floor(place)) * whole_weight
          : static_cast<S64>(std::floor(place * whole_weight + 0.5)) - whole_weight / 2;
  const auto at = [&](S64 index) {
    return apply_address_mode(options.address, index, static_cast<S64>(size));
  };
  return {{at(fixed >> 8), at((fixed >> 8) + 1)}, fixed & (whole_weight - 1)};
}

/// One channel of a texel that takes part in the filter.
struct Tap {
  U32 bits;
  S64 weight;  ///< It may have been rounded to 0.
};

/// The values are aligned to the largest and cut to 28 bits. The sum is rounded away on a tie.
U32 filter_floats(std::span<const Tap> taps) {
  const auto value_of = [](Tap tap) { return flush_subnormal(from_bits<float>(tap.bits)); };
  int top = std::numeric_limits<float>::min_exponent - 1;
  for (const auto tap : taps) {
    if (tap.weight > 0 && std::isnormal(value_of(tap)))
      top = std::max(top, std::ilogb(value_of(tap)));
  }
  const double unit = std::ldexp(1.0, top - 27);
  double sum = -0.0;
  for (const auto tap : taps) {
    const double value = value_of(tap);
    const double part = std::trunc(value / unit) * static_cast<double>(tap.weight);
    sum += std::isnormal(value) ? part + 0.0 : value;  // Only zeros can make the sum -0.
  }
  if (!std::isfinite(sum)) return to_bits(result<float>({}, sum));
  constexpr U64 last_place = U64{1} << 29;
  const auto rounded =
      from_bits<double>((to_bits(sum * unit / whole_weight) + last_place / 2) & -last_place);
  return to_bits(static_cast<float>(
      std::abs(rounded) < std::numeric_limits<float>::min() ? 0 * rounded : rounded));
}

bool is_signed_type(Type element) {
  return element.kind == TypeKind::signed_integer;
}

/// The bits of the integer that stands for 1.0.
int magnitude_bits(Type element) {
  return 8 * static_cast<int>(element.size) - (is_signed_type(element) ? 1 : 0);
}

U32 normalized(S64 value, int bits) {
  return to_bits(std::max(static_cast<float>(value) / static_cast<float>((1 << bits) - 1), -1.0F));
}

/// The result has 16 bits, whatever the elements have.
U32 filter_integers(Type element, std::span<const Tap> taps) {
  S64 sum = 0;
  for (const auto tap : taps) sum += static_cast<S32>(tap.bits) * tap.weight;
  const bool is_signed = is_signed_type(element);
  const S64 wide = element.size == 2 ? (sum + 128) >> 8
                   : is_signed       ? sum + (((sum >> 4) * 257 + 1024) >> 11)
                                     : (sum * 257 + 128) >> 8;
  return normalized(wide, is_signed ? 15 : 16);
}

/// As an element of the texture.
U32 border_element(const TextureLayout& layout, int channel) {
  const float value = layout.options.border[channel];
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
  const int unused = 32 - 8 * static_cast<int>(element.size);
  return is_signed_type(element) ? static_cast<S32>(bits << unused) >> unused : bits;
}

U32 unfiltered(const TextureLayout& layout, U32 element) {
  if (!layout.options.normalized_values) return element;
  return normalized(static_cast<S32>(element), magnitude_bits(layout.element));
}

}  // namespace

Sampler::Texel Sampler::decode(const std::byte* texel) const {
  Texel channels{};
  for (int i = 0; i < layout.options.channels; ++i)
    channels[i] = unfiltered(layout, read_channel(layout.element, texel, i));
  return channels;
}

Sampler::Texel Sampler::sample(float x, float y) const {
  const auto& options = layout.options;
  const auto columns = neighbours_of(options, x, options.width);
  const auto rows = options.height == 0 ? Neighbours{} : neighbours_of(options, y, options.height);
  const S64 corner = (columns.weight * rows.weight + whole_weight / 2) >> 8;
  const std::array weights{whole_weight - columns.weight - rows.weight + corner,
                           columns.weight - corner, rows.weight - corner, corner};
  Texel channels{};
  for (int channel = 0; channel < options.channels; ++channel) {
    std::array<Tap, 4> taps{};
    std::size_t count = 0;
    for (int j = 0; j < (rows.weight > 0 ? 2 : 1); ++j) {
      for (int i = 0; i < (columns.weight > 0 ? 2 : 1); ++i) {
        const auto column = columns.index[i];
        const auto row = rows.index[j];
        taps[count++] = {
            column == in_border || row == in_border
                ? border_element(layout, channel)
                : read_channel(layout.element,
                               &texels[row * layout.row_bytes() + column * texel_bytes()], channel),
            weights[2 * j + i]};
      }
    }
    channels[channel] = options.filter == Filter::point ? unfiltered(layout, taps[0].bits)
                        : options.normalized_values
                            ? filter_integers(layout.element, {taps.data(), count})
                            : filter_floats({taps.data(), count});
  }
  return channels;
}

}  // namespace cukiln::detail::emulator
