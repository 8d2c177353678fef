// What kernels include <algorithm> for.
#pragma once

// clang-format off
extern "C++" {
namespace std {

template <class __T>
__device__ constexpr const __T& min(const __T& __a, const __T& __b) { return __b < __a ? __b : __a; }
template <class __T>
__device__ constexpr const __T& max(const __T& __a, const __T& __b) { return __a < __b ? __b : __a; }
template <class __T, class __C>
__device__ constexpr const __T& min(const __T& __a, const __T& __b, __C __before) { return __before(__b, __a) ? __b : __a; }
template <class __T, class __C>
__device__ constexpr const __T& max(const __T& __a, const __T& __b, __C __before) { return __before(__a, __b) ? __b : __a; }
template <class __T>
__device__ constexpr const __T& clamp(const __T& __a, const __T& __low, const __T& __high) {
  return __a < __low ? __low : __high < __a ? __high : __a;
}
template <class __T, class __C>
__device__ constexpr const __T& clamp(const __T& __a, const __T& __low, const __T& __high, __C __before) {
  return __before(__a, __low) ? __low : __before(__high, __a) ? __high : __a;
}

#if __cplusplus >= 201402L
template <class __T>
__device__ constexpr __T min(initializer_list<__T> __all) {
  __T __best = *__all.begin();
  for (const __T& __a : __all) __best = std::min(__best, __a);
  return __best;
}
template <class __T>
__device__ constexpr __T max(initializer_list<__T> __all) {
  __T __best = *__all.begin();
  for (const __T& __a : __all) __best = std::max(__best, __a);
  return __best;
}
template <class __T, class __C>
__device__ constexpr __T min(initializer_list<__T> __all, __C __before) {
  __T __best = *__all.begin();
  for (const __T& __a : __all) __best = std::min(__best, __a, __before);
  return __best;
}
template <class __T, class __C>
__device__ constexpr __T max(initializer_list<__T> __all, __C __before) {
  __T __best = *__all.begin();
  for (const __T& __a : __all) __best = std::max(__best, __a, __before);
  return __best;
}
#endif

}
}
// clang-format on
