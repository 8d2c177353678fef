#include "emulator/memory/texture_filter.hpp"

namespace cukiln::detail::emulator {
namespace {

/// A sum of weighted floats, as a multiple of 2^`unit`.
struct FixedSum {
  double digits = -0.0;
  int unit = -1000;

  /// All three are first rounded down to the largest unit.
  void add(const std::array<FixedSum, 2>& planes) {
    const int largest = std::max({unit, planes[0].unit, planes[1].unit});
    const auto cut = [largest](FixedSum sum) {
      return std::floor(std::ldexp(sum.digits, sum.unit - largest));
    };
    *this = {cut(*this) + cut(planes[0]) + cut(planes[1]), largest};
  }
};

/// The values are aligned to the largest, and cut to 4 bits more than they have.
FixedSum filter_pass(FloatFormat format, std::span<const Tap> all, int pass) {
  const auto is_earlier = [](Tap one, Tap other) { return one.pass < other.pass; };
  const auto [first, end] = std::equal_range(all.begin(), all.end(), Tap{0, 0, pass}, is_earlier);
  const std::span taps(first, end);
  const auto value_of = [](Tap tap) { return flush_subnormal(from_bits<float>(tap.bits)); };
  int top = format.least_exponent();
  for (const auto tap : taps) {
    if (tap.weight > 0 && std::isnormal(value_of(tap)))
      top = std::max(top, std::ilogb(value_of(tap)));
  }
  FixedSum sum{.unit = top - format.fraction_bits - 4};
  for (const auto tap : taps) {
    const double value = value_of(tap);
    const double part = std::trunc(std::ldexp(value, -sum.unit)) * static_cast<double>(tap.weight);
    sum.digits += std::isnormal(value) ? part + 0.0 : value;  // Only zeros can make the sum -0.
  }
  const int spare = (top - 1) & 3;  // The exponents of sums go in steps of 4.
  return {std::ldexp(sum.digits, spare), sum.unit - spare};
}

}  // namespace

U32 widened(U16 half) {
  const float value = F16{half}.value();
  return std::isnan(value) ? (half & 0x8000U) << 16 | 0xFFU << 23 | (half & 0x3FFU) << 13
                           : to_bits(value);
}

U32 filter_floats(FloatFormat format, std::span<const Tap> taps) {
  FixedSum sum;
  for (int pass = taps.front().pass & ~1; pass <= taps.back().pass; pass += 2)
    sum.add({filter_pass(format, taps, pass), filter_pass(format, taps, pass + 1)});
  const bool is_half = format.fraction_bits == f16_format.fraction_bits;
  double value = std::ldexp(sum.digits, sum.unit) / whole_weight;
  if (std::isnormal(value)) {
    const int top = std::ilogb(value);
    const int last =
        (is_half ? std::max(top, format.least_exponent()) : top) - format.fraction_bits;
    value = std::ldexp(std::round(std::ldexp(value, -last)), last);
  }
  if (is_half) return widened(F16::of({}, value).bits);
  return to_bits(
      result<float>({}, std::abs(value) < std::numeric_limits<float>::min() ? 0 * value : value));
}

U32 normalized(S64 value, int bits) {
  return to_bits(std::max(static_cast<float>(value) / static_cast<float>((1 << bits) - 1), -1.0F));
}

U32 filter_integers(Type element, std::span<const Tap> taps) {
  S64 sum = 0;
  for (const auto tap : taps) sum += static_cast<S32>(tap.bits) * tap.weight;
  const bool is_signed = is_signed_type(element);
  const S64 wide = element.size == 2 ? (sum + 128) >> 8
                   : is_signed       ? sum + (((sum >> 4) * 257 + 1024) >> 11)
                                     : (sum * 257 + 128) >> 8;
  return normalized(wide, is_signed ? 15 : 16);
}

}  // namespace cukiln::detail::emulator
