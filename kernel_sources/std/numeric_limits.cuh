// <limits>. It is not libcu++'s, so that it is quick and so that users can specialize it.
#pragma once

// clang-format off
extern "C++" {
namespace std {

enum float_round_style { round_indeterminate = -1, round_toward_zero, round_to_nearest, round_toward_infinity, round_toward_neg_infinity };
enum float_denorm_style { denorm_indeterminate = -1, denorm_absent, denorm_present };

#define __STD_GIVES(__T, __name, ...) __device__ static constexpr __T __name() noexcept { return __VA_ARGS__; }

// __Kind is 0 for a type without limits, 1 for an integer and 2 for floating point.
template <class __T, int __Kind, bool __Signed, int __Digits>
struct __limits {
  static constexpr bool is_specialized = __Kind != 0, is_bounded = __Kind != 0, is_signed = __Signed;
  static constexpr bool is_integer = __Kind == 1, is_exact = __Kind == 1, is_iec559 = __Kind == 2;
  static constexpr bool is_modulo = __Kind == 1 && !__Signed && __Digits > 1;
  static constexpr bool has_infinity = __Kind == 2, has_quiet_NaN = __Kind == 2, has_signaling_NaN = __Kind == 2;
  static constexpr bool has_denorm_loss = false, traps = __Kind == 1, tinyness_before = false;
  static constexpr float_denorm_style has_denorm = __Kind == 2 ? denorm_present : denorm_absent;
  static constexpr float_round_style round_style = __Kind == 2 ? round_to_nearest : round_toward_zero;
  static constexpr int radix = __Kind != 0 ? 2 : 0, digits = __Digits, digits10 = (__Digits - (__Kind == 2)) * 301 / 1000;
  static constexpr int max_digits10 = 0, min_exponent = 0, max_exponent = 0, min_exponent10 = 0, max_exponent10 = 0;
  __STD_GIVES(__T, min, __T()) __STD_GIVES(__T, max, __T()) __STD_GIVES(__T, lowest, __T())
  __STD_GIVES(__T, epsilon, __T()) __STD_GIVES(__T, round_error, __T()) __STD_GIVES(__T, denorm_min, __T())
  __STD_GIVES(__T, infinity, __T()) __STD_GIVES(__T, quiet_NaN, __T()) __STD_GIVES(__T, signaling_NaN, __T())
};

template <class __T, bool __Signed = (__T(-1) < __T(1) && __T(-1) != __T(0)), int __Digits = __T(2) == __T(1) ? 1 : sizeof(__T) * 8 - __Signed>
struct __integer_limits : __limits<__T, 1, __Signed, __Digits> {
  __STD_GIVES(__T, max, __T(((__T(1) << (__Digits - 1)) - 1) * 2 + 1))
  __STD_GIVES(__T, min, __Signed ? __T(0 - (max)() - 1) : __T(0)) __STD_GIVES(__T, lowest, (min)())
};

template <class __T, class __Bits, int __Digits, int __Exponent, int __Decimal>
struct __floating_limits : __limits<__T, 2, true, __Digits> {
  static constexpr int max_digits10 = __Digits * 301 / 1000 + 2;
  static constexpr int min_exponent = 3 - __Exponent, max_exponent = __Exponent;
  static constexpr int min_exponent10 = 1 - __Decimal, max_exponent10 = __Decimal;
  static constexpr __Bits __unit = __Bits(1) << (__Digits - 1), __top = (2 * __Exponent - 1) * __unit;
#define __STD_BITS(__name, ...) __STD_GIVES(__T, __name, __builtin_bit_cast(__T, __Bits(__VA_ARGS__)))
  __STD_BITS(min, __unit) __STD_BITS(max, __top - 1) __STD_BITS(denorm_min, 1) __STD_BITS(infinity, __top)
  __STD_BITS(quiet_NaN, __top + __unit / 2) __STD_BITS(signaling_NaN, __top + __unit / 4)
  __STD_GIVES(__T, lowest, -(max)()) __STD_GIVES(__T, epsilon, __T(1) / __unit) __STD_GIVES(__T, round_error, __T(0.5))
};

template <class __T>
struct __extended_limits : __limits<__T, 2, true, 64> {
  static constexpr int max_digits10 = 21, min_exponent = -16381, max_exponent = 16384, min_exponent10 = -4931, max_exponent10 = 4932;
  __STD_GIVES(__T, min, 3.36210314311209350626e-4932L) __STD_GIVES(__T, max, 1.18973149535723176502e+4932L)
  __STD_GIVES(__T, denorm_min, 3.64519953188247460253e-4951L) __STD_GIVES(__T, epsilon, 1.08420217248550443401e-19L)
  __STD_GIVES(__T, lowest, -(max)()) __STD_GIVES(__T, round_error, 0.5L)
  __STD_GIVES(__T, infinity, __builtin_bit_cast(double, 0x7ff0000000000000))
  __STD_GIVES(__T, quiet_NaN, __builtin_bit_cast(double, 0x7ff8000000000000))
  __STD_GIVES(__T, signaling_NaN, __builtin_bit_cast(double, 0x7ff4000000000000))
};

// The class of each type is only named here: NVRTC emits the constants of all that it instantiates.
template <class __T> struct __limits_of { using __type = __limits<__T, 0, false, 0>; };
template <class __T> struct numeric_limits : __limits_of<__T>::__type {};
template <class __T> struct numeric_limits<const __T> : numeric_limits<__T> {};
template <class __T> struct numeric_limits<volatile __T> : numeric_limits<__T> {};
template <class __T> struct numeric_limits<const volatile __T> : numeric_limits<__T> {};
template <> struct __limits_of<float> { using __type = __floating_limits<float, unsigned, 24, 128, 38>; };
template <> struct __limits_of<double> { using __type = __floating_limits<double, unsigned long long, 53, 1024, 308>; };
template <> struct __limits_of<long double> { using __type = __extended_limits<long double>; };

#define __STD_INTEGER(__T) template <> struct __limits_of<__T> { using __type = __integer_limits<__T>; };
#define __STD_INTEGERS(__T) __STD_INTEGER(signed __T) __STD_INTEGER(unsigned __T)
__STD_INTEGER(bool) __STD_INTEGER(char) __STD_INTEGER(wchar_t) __STD_INTEGER(char16_t) __STD_INTEGER(char32_t)
__STD_INTEGERS(char) __STD_INTEGERS(short) __STD_INTEGERS(int) __STD_INTEGERS(long) __STD_INTEGERS(long long)
#ifdef __cpp_char8_t
__STD_INTEGER(char8_t)
#endif
#ifdef __CUDACC_RTC_INT128__
__STD_INTEGERS(__int128)
#endif

}
}
// clang-format on
