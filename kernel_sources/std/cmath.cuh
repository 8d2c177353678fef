// The functions of <cmath>. NVRTC has each for float and for double alone, so an integer argument
// or a mix of types would be ambiguous.
#pragma once

// clang-format off
extern "C++" {
namespace __std {
template <class __T, bool = __is_class(__T), class = decltype(__T() * 1.0)> struct __number {};
template <class __T> struct __number<__T, false> { using __real = double; };
template <> struct __number<float> { using __real = float; };
template <class __T> using __real = typename __number<__T>::__real;
}

#define __STD_BOTH(__f) namespace std { using ::__f; using ::__f##f; }
#define __STD_UNARY(__f) template <class __A, class = __std::__real<__A>> \
  __device__ decltype(__f(0.0)) __f(__A __a) { return __f(double(__a)); } __STD_BOTH(__f)
#define __STD_BINARY(__f) template <class __A, class __B, class = __std::__real<__A>, class = __std::__real<__B>> \
  __device__ double __f(__A __a, __B __b) { return __f(double(__a), double(__b)); } __STD_BOTH(__f)
#define __STD_SCALING(__f, T) template <class __A, class = __std::__real<__A>> \
  __device__ double __f(__A __a, T __b) { return __f(double(__a), __b); } __STD_BOTH(__f)

__STD_UNARY(acos) __STD_UNARY(acosh) __STD_UNARY(asin) __STD_UNARY(asinh)
__STD_UNARY(atan) __STD_UNARY(atanh) __STD_UNARY(cbrt) __STD_UNARY(ceil)
__STD_UNARY(cos) __STD_UNARY(cosh) __STD_UNARY(erf) __STD_UNARY(erfc)
__STD_UNARY(exp) __STD_UNARY(exp2) __STD_UNARY(expm1) __STD_UNARY(fabs)
__STD_UNARY(floor) __STD_UNARY(ilogb) __STD_UNARY(lgamma) __STD_UNARY(llrint)
__STD_UNARY(llround) __STD_UNARY(log) __STD_UNARY(log10) __STD_UNARY(log1p)
__STD_UNARY(log2) __STD_UNARY(logb) __STD_UNARY(lrint) __STD_UNARY(lround)
__STD_UNARY(nearbyint) __STD_UNARY(rint) __STD_UNARY(round) __STD_UNARY(sin)
__STD_UNARY(sinh) __STD_UNARY(sqrt) __STD_UNARY(tan) __STD_UNARY(tanh)
__STD_UNARY(tgamma) __STD_UNARY(trunc)
__STD_BINARY(atan2) __STD_BINARY(copysign) __STD_BINARY(fdim)
__STD_BINARY(fmax) __STD_BINARY(fmin) __STD_BINARY(fmod)
__STD_BINARY(hypot) __STD_BINARY(nextafter) __STD_BINARY(remainder)
__STD_SCALING(ldexp, int) __STD_SCALING(scalbn, int) __STD_SCALING(scalbln, long)
__STD_SCALING(frexp, int*)

template <class __A, class __B, class __C,
          class = decltype(__std::__real<__A>() + __std::__real<__B>() + __std::__real<__C>())>
__device__ double fma(__A __a, __B __b, __C __c) { return fma(double(__a), double(__b), double(__c)); }
__STD_BOTH(fma) __STD_BOTH(modf) __STD_BOTH(remquo) __STD_BOTH(nan)

namespace std {
using ::abs;
using ::powf;

// NVRTC's pow(float, int) gives a float, and the standard's a double.
template <class __A, class __B, class __R = decltype(__std::__real<__A>() + __std::__real<__B>())>
__device__ __R pow(__A __a, __B __b) { return ::pow(__R(__a), __R(__b)); }

#define __STD_TEST(__f) template <class __A, class __R = __std::__real<__A>> \
  __device__ bool __f(__A __a) { return ::__f(__R(__a)); }
__STD_TEST(isnan) __STD_TEST(isinf) __STD_TEST(isfinite) __STD_TEST(signbit)

template <class __A, class __R = __std::__real<__A>>
__device__ int fpclassify(__A __a) {
  const __R __size = ::fabs(__R(__a));
  const __R __least = sizeof(__R) == 4 ? 1.17549435e-38F : 2.2250738585072014e-308;
  return ::isnan(__size) ? 0 : ::isinf(__size) ? 1 : __size == 0 ? 2 : __size < __least ? 3 : 4;
}
template <class __A, class = __std::__real<__A>>
__device__ bool isnormal(__A __a) { return std::fpclassify(__a) == 4; }

#define __STD_ORDER(__f, __test) template <class __A, class __B, class = __std::__real<__A>> \
  __device__ bool __f(__A __a, __B __b) { return __test; }
__STD_ORDER(isgreater, __a > __b) __STD_ORDER(isgreaterequal, __a >= __b)
__STD_ORDER(isless, __a < __b) __STD_ORDER(islessequal, __a <= __b)
__STD_ORDER(islessgreater, __a < __b || __a > __b) __STD_ORDER(isunordered, __a != __a || __b != __b)
}

using std::pow; using std::fpclassify; using std::isnormal; using std::isunordered;
using std::isgreater; using std::isgreaterequal;
using std::isless; using std::islessequal; using std::islessgreater;
}
// clang-format on
