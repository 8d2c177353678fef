#include "emulator/arithmetic/float_format.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cukiln::detail::emulator {
namespace {

/// The encoding just past the largest finite one.
std::uint64_t overflow_of(FloatFormat format) {
  if (!format.has_nan) return format.sign_bit();
  return format.has_infinity ? format.sign_bit() - (std::uint64_t{1} << format.fraction_bits)
                             : format.nan();
}

bool rounds_toward_zero(Rounding rounding, bool negative) {
  return rounding == Rounding::zero || rounding == (negative ? Rounding::up : Rounding::down);
}

std::uint64_t drop_bits(std::uint64_t magnitude, int count, Rounding rounding, bool negative) {
  if (count <= 0) return magnitude << -count;
  const auto wide = static_cast<__uint128_t>(magnitude) << 63 >> std::min(count - 1, 127);
  const auto kept = static_cast<std::uint64_t>(wide >> 64);
  const auto rest = static_cast<std::uint64_t>(wide) | (count > 64 ? 1U : 0U);
  constexpr auto half = std::uint64_t{1} << 63;
  if (rounding == Rounding::nearest) return kept + ((rest | (kept & 1)) > half ? 1 : 0);
  return kept + (rest != 0 && !rounds_toward_zero(rounding, negative) ? 1 : 0);
}

}  // namespace

double decode_float(FloatFormat format, std::uint64_t bits) {
  const auto magnitude = bits & format.nan();
  const auto unit = std::uint64_t{1} << format.fraction_bits;
  double value = 0;
  if (magnitude >= overflow_of(format)) {
    value = format.has_infinity && magnitude == overflow_of(format)
                ? std::numeric_limits<double>::infinity()
                : std::numeric_limits<double>::quiet_NaN();
  } else {
    const auto above_least = std::max<std::uint64_t>(magnitude >> format.fraction_bits, 1) - 1;
    const auto biased = above_least + format.least_exponent() - format.fraction_bits + 1023;
    value =
        static_cast<double>(magnitude - above_least * unit) * std::bit_cast<double>(biased << 52);
  }
  return (bits & format.sign_bit()) != 0 ? -value : value;
}

std::uint64_t encode_float(FloatFormat format, Mode mode, bool negative, std::uint64_t magnitude,
                           int exponent) {
  const auto sign = negative ? format.sign_bit() : 0;
  if (magnitude == 0) return sign;
  const int top = std::max(63 - std::countl_zero(magnitude) + exponent, format.least_exponent());
  // The leading bit, and a carry out of the fraction, add to the exponent's field.
  const auto bits =
      (static_cast<std::uint64_t>(top - format.least_exponent()) << format.fraction_bits) +
      drop_bits(magnitude, top - format.fraction_bits - exponent, mode.rounding, negative);
  const bool stays_finite = mode.satfinite || rounds_toward_zero(mode.rounding, negative);
  return sign | std::min(bits, overflow_of(format) - (stays_finite ? 1 : 0));
}

std::uint64_t encode_float(FloatFormat format, Mode mode, double value) {
  if (mode.sat) value = value > 0 ? std::min(value, 1.0) : 0;
  if (std::isnan(value)) return format.nan();
  const bool negative = std::signbit(value);
  if (mode.relu && negative) return 0;
  if (std::isinf(value))
    return (negative ? format.sign_bit() : 0) | (overflow_of(format) - (mode.satfinite ? 1 : 0));
  const auto bits = std::bit_cast<std::uint64_t>(value) & f64_format.nan();
  const auto above_least = std::max<std::uint64_t>(bits >> 52, 1) - 1;
  return encode_float(format, mode, negative, bits - (above_least << 52),
                      static_cast<int>(above_least) - 1074);
}

bool underflows(FloatFormat format, Mode mode, double value) {
  const auto doubled = encode_float(format, {.rounding = mode.rounding}, 2 * value);
  return (doubled & format.nan()) >> format.fraction_bits < 2;
}

std::uint64_t convert_nan(FloatFormat from, FloatFormat to, std::uint64_t bits) {
  const auto payload = bits << (64 - from.fraction_bits) | std::uint64_t{1} << 63;
  return ((bits & from.sign_bit()) != 0 ? to.sign_bit() : 0) | overflow_of(to) |
         payload >> (64 - to.fraction_bits);
}

double sum_rounded_to_odd(double a, double b) {
  const double sum = a + b;
  const double part_of_b = sum - a;
  const double error = (a - (sum - part_of_b)) + (b - part_of_b);
  auto bits = std::bit_cast<std::uint64_t>(sum);
  if (!std::isfinite(sum) || error == 0 || (bits & 1) != 0) return sum;
  return std::bit_cast<double>((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

double round_to_integer(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::zero: return std::trunc(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    default: return std::rint(value);
  }
}

}  // namespace cukiln::detail::emulator
