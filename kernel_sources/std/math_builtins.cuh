// What the user's calls of pow, isnan and its like become. NVRTC's own give other types than C++'s.

// clang-format off
extern "C++" {
template <class __T, bool = __is_class(__T), class = decltype(__T() * 1.0)> struct __std_promoted {};
template <class __T> struct __std_promoted<__T, false> { using __type = double; };
template <> struct __std_promoted<float> { using __type = float; };

template <class __A, class __B, class __R = decltype(typename __std_promoted<__A>::__type() + typename __std_promoted<__B>::__type())>
__device__ __forceinline__ __R _Pw(__A __a, __B __b) { return pow(__R(__a), __R(__b)); }
template <class... __A>
__device__ __forceinline__ auto _Pw(const __A&... __a) -> decltype(pow(__a...)) { return pow(__a...); }

#define __STD_REPLACE(__ours, __f) \
  template <class __A, class __R = typename __std_promoted<__A>::__type> \
  __device__ __forceinline__ bool __ours(__A __a) { return __f(__R(__a)) != 0; } \
  template <class... __A> \
  __device__ __forceinline__ auto __ours(const __A&... __a) -> decltype(__f(__a...)) { return __f(__a...); }
__STD_REPLACE(_Snan, isnan) __STD_REPLACE(_Sinf, isinf) __STD_REPLACE(_Sfinite, isfinite) __STD_REPLACE(_Signbit, signbit)

// For a program that has functions of those names too: the call stays, and its result is converted.
template <class __A, class = typename __std_promoted<__A>::__type> __device__ int __std_is_real(__A);
template <class... __A> __device__ char __std_is_real(const __A&...);
__device__ constexpr bool __std_truth(int, int __result) { return __result != 0; }
template <class __T, class __R> __device__ constexpr __R __std_truth(__T, __R __result) { return __result; }
}
// clang-format on
