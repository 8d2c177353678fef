// What the single lines of the C headers and of gnu.cuh need. It may be pasted or included.
#ifndef __STD_BUILTINS
#define __STD_BUILTINS

// clang-format off
extern "C++" {
struct __std_max_align { long long __integer; alignas(16) char __real[16]; };

template <class __T> struct __std_typeof { using __type = __T; };
template <class __T> struct __std_typeof<__T&> { using __type = __T; };
template <class __T> using __std_value = typename __std_typeof<__T>::__type;

// GCC's built-ins for bits also work in constant expressions.
__device__ constexpr int __std_ones(unsigned long long __x) { return __x == 0 ? 0 : int(__x & 1) + __std_ones(__x >> 1); }
__device__ constexpr int __std_width(unsigned long long __x) { return __x == 0 ? 0 : 1 + __std_width(__x >> 1); }
template <class __T> __device__ constexpr int __std_popcount(__T __x) {
  return __builtin_is_constant_evaluated() ? __std_ones(__x) : sizeof(__T) == 4 ? __popc(__x) : __popcll(__x);
}
template <class __T> __device__ constexpr int __std_clz(__T __x) {
  return __builtin_is_constant_evaluated() ? int(8 * sizeof(__T)) - __std_width(__x) : sizeof(__T) == 4 ? __clz(__x) : __clzll(__x);
}
template <class __T> __device__ constexpr int __std_ffs(__T __x) {
  return __builtin_is_constant_evaluated() ? __std_width(__x & (~__x + 1)) : sizeof(__T) == 4 ? __ffs(__x) : __ffsll(__x);
}
template <class __T> __device__ constexpr __T __std_bswap(__T __x, int __bytes = sizeof(__T)) {
  return __bytes == 1 ? __T(__x & 255) : __T((__x & 255) << (8 * __bytes - 8) | __std_bswap(__T(__x >> 8), __bytes - 1));
}
}
// clang-format on
#endif
