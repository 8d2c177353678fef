#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "emulator/arithmetic/float_format.hpp"

/// The C++ types that stand for PTX's, and how they sit in a register.
namespace cukiln::detail::emulator {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using S8 = std::int8_t;
using S16 = std::int16_t;
using S32 = std::int32_t;
using S64 = std::int64_t;

/// A 16-bit float. Arithmetic on it is done in doubles, and rounded once.
template <FloatFormat format>
struct Half {
  U16 bits;

  /// With .ftz applied.
  Half flushed(Mode mode) const {
    const bool subnormal = (bits & 0x7FFF) >> format.fraction_bits == 0;
    return {static_cast<U16>(mode.ftz && subnormal ? bits & 0x8000 : bits)};
  }
  double value(Mode mode = {}) const { return decode_float(format, flushed(mode).bits); }
  static Half of(Mode mode, double value) {
    if (mode.ftz && underflows(format, mode, value)) value = std::copysign(0.0, value);
    return {static_cast<U16>(encode_float(format, mode, value))};
  }
};

using F16 = Half<f16_format>;
using BF16 = Half<bf16_format>;

/// Two 16-bit values in one register: .f16x2, .s16x2.
template <class T>
struct Packed {
  T low;
  T high;
};

/// The carry flag, which instructions read and write without naming it.
enum class Carry : bool {};
/// An operand that PTX requires to be a number.
enum class Literal : U8 {};

enum class Kind : U8 {
  predicate,
  carry,
  literal,
  b8,
  b16,
  b32,
  b64,
  b16x2,
  f16,
  bf16,
  f16x2,
  bf16x2,
  f32,
  f64
};

template <class T>
constexpr Kind kind_of() {
  using std::is_same_v;
  return is_same_v<T, bool>           ? Kind::predicate
         : is_same_v<T, Carry>        ? Kind::carry
         : is_same_v<T, Literal>      ? Kind::literal
         : is_same_v<T, F16>          ? Kind::f16
         : is_same_v<T, BF16>         ? Kind::bf16
         : is_same_v<T, Packed<F16>>  ? Kind::f16x2
         : is_same_v<T, Packed<BF16>> ? Kind::bf16x2
         : is_same_v<T, float>        ? Kind::f32
         : is_same_v<T, double>       ? Kind::f64
         : std::is_class_v<T>         ? Kind::b16x2
         : sizeof(T) == 1             ? Kind::b8
         : sizeof(T) == 2             ? Kind::b16
         : sizeof(T) == 4             ? Kind::b32
                                      : Kind::b64;
}

/// "s32", "f16".
template <class T>
std::string type_name() {
  if constexpr (std::is_same_v<T, BF16>) return "bf16";
  const char* letter = !std::is_integral_v<T> ? "f" : std::is_signed_v<T> ? "s" : "u";
  return letter + std::to_string(8 * sizeof(T));
}

template <class T>
inline constexpr int width = 8 * sizeof(T);

template <std::size_t bytes>
using Unsigned = std::conditional_t<
    bytes == 1, U8, std::conditional_t<bytes == 2, U16, std::conditional_t<bytes == 4, U32, U64>>>;

template <class T>
[[gnu::always_inline]] inline T from_bits(U64 bits) {
  if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, Carry>) {
    return static_cast<T>((bits & 1) != 0);
  } else {
    return __builtin_bit_cast(T, static_cast<Unsigned<sizeof(T)>>(bits));
  }
}

template <class T>
[[gnu::always_inline]] inline U64 to_bits(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<U64>(value);  // NOLINT(bugprone-signed-char-misuse): extends the sign.
  } else {
    return __builtin_bit_cast(Unsigned<sizeof(T)>, value);
  }
}

/// Those of `lanes` whose register, read as a T, holds `value`.
template <class T>
Lanes lanes_holding(const Row& row, Lanes lanes, T value) {
  Lanes found = 0;
  for_each(lanes, [&](int lane) { found |= Lanes{from_bits<T>(row[lane]) == value} << lane; });
  return found;
}

template <std::integral T, class Wide>
T saturate(Wide value) {
  return static_cast<T>(
      std::clamp<Wide>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

inline float flush_subnormal(float value) {
  return std::abs(value) < std::numeric_limits<float>::min() ? std::copysign(0.0F, value) : value;
}

/// An operand as a number, with .ftz applied.
inline float operand(Mode mode, float value) {
  return mode.ftz ? flush_subnormal(value) : value;
}
inline double operand(Mode, double value) {
  return value;
}
template <FloatFormat format>
double operand(Mode mode, Half<format> value) {
  return value.value(mode);
}
template <std::integral T>
T operand(Mode, T value) {
  return value;
}

/// A number as a result: with .ftz and .sat applied, and with the GPU's NaN.
template <class T, class Number>
T result(Mode mode, Number value) {
  if constexpr (std::is_same_v<T, float>) {
    const float narrow = operand(mode, static_cast<float>(value));
    if (mode.sat) return narrow > 0 ? std::min(narrow, 1.0F) : 0.0F;
    return std::isnan(narrow) ? from_bits<float>(f32_format.nan()) : narrow;
  } else if constexpr (std::is_same_v<T, double>) {
    return !mode.sat ? value : value > 0 ? std::min<double>(value, 1.0) : 0.0;
  } else {
    return T::of(mode, value);
  }
}

/// An f64 result. If it is a NaN, it is the first NaN among `operands`, made quiet.
template <class... Operands>
double with_payload(double value, Operands... operands) {
  double first = 0;
  ((first = std::isnan(first) ? first : operands), ...);
  const U64 nan = std::isnan(first) ? to_bits(first) | U64{1} << 51 : U64{0xFFF8} << 48;
  return std::isnan(value) ? from_bits<double>(nan) : value;
}

/// PTX's min and max: a NaN loses to a number unless .NaN is given, and -0 is less than +0.
template <class Real>
Real extreme(Mode mode, bool greatest, Real a, Real b) {
  const bool signs_differ = std::signbit(a) != std::signbit(b);
  if (mode.xorsign) {
    a = std::abs(a);
    b = std::abs(b);
  }
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  Real chosen = a_is_less == greatest ? b : a;
  if (std::isnan(a) || std::isnan(b)) chosen = mode.keep_nan ? a + b : std::isnan(a) ? b : a;
  return mode.xorsign && signs_differ ? -chosen : chosen;
}

}  // namespace cukiln::detail::emulator
