#pragma once

#include <cstdint>

#include "emulator/code.hpp"

/// Binary floating point of any width, in integers, so that it depends on no mode of the host.
namespace cukiln::detail::emulator {

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity = true;
  bool has_nan = true;

  constexpr std::uint64_t sign_bit() const {
    return std::uint64_t{1} << (exponent_bits + fraction_bits);
  }
  /// The NaN that a GPU produces. In a format without one, that is the largest number.
  constexpr std::uint64_t nan() const { return sign_bit() - 1; }
  constexpr int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
};

inline constexpr FloatFormat e2m1_format{2, 1, false, false};
inline constexpr FloatFormat e2m3_format{2, 3, false, false};
inline constexpr FloatFormat e3m2_format{3, 2, false, false};
inline constexpr FloatFormat e4m3_format{4, 3, false};
inline constexpr FloatFormat e5m2_format{5, 2};
inline constexpr FloatFormat f16_format{5, 10};
inline constexpr FloatFormat bf16_format{8, 7};
inline constexpr FloatFormat tf32_format{8, 10};
inline constexpr FloatFormat f32_format{8, 23};
inline constexpr FloatFormat f64_format{11, 52};

/// For formats narrower than a double.
double decode_float(FloatFormat format, std::uint64_t bits);

/// Rounds `magnitude` x 2^`exponent`, once. Applies `rounding` and `satfinite`.
[[gnu::noinline]] std::uint64_t encode_float(FloatFormat format, Mode mode, bool negative,
                                             std::uint64_t magnitude, int exponent);
/// Also applies `sat` and `relu`.
std::uint64_t encode_float(FloatFormat format, Mode mode, double value);

/// Whether .ftz flushes it: it is below the normal numbers even after rounding to all the format's
/// digits.
[[gnu::noinline]] bool underflows(FloatFormat format, Mode mode, double value);

/// A NaN in another format, made quiet, with its sign and as much of its payload as fits.
std::uint64_t convert_nan(FloatFormat from, FloatFormat to, std::uint64_t bits);

/// `a` + `b`, with the last bit set if it is inexact. Rounding that again to a narrow format gives
/// what rounding the exact sum would.
double sum_rounded_to_odd(double a, double b);

double round_to_integer(double value, Rounding rounding);

}  // namespace cukiln::detail::emulator
