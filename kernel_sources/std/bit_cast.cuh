// __builtin_bit_cast, for an NVRTC before CUDA 12.3. A constant expression can make only a float
// or a double that is neither negative nor NaN.
// clang-format off
extern "C++" {
template <class __T, class __F> __device__ __T __std_copy_bits(const __F& __from) {
  static_assert(sizeof(__T) == sizeof(__F), "a bit cast needs types of one size");
  __T __to;
  memcpy(&__to, &__from, sizeof(__T));
  return __to;
}
__device__ constexpr double __std_scaled(double __x, int __n) {
  return __n >= 32 ? __std_scaled(__x * 4294967296.0, __n - 32) : __n <= -32 ? __std_scaled(__x / 4294967296.0, __n + 32)
       : __n >= 0 ? __x * double(1u << __n) : __x / double(1u << -__n);
}
template <class __T> struct __std_bits {
  template <class __F> __device__ static __T __of(const __F& __from) { return __std_copy_bits<__T>(__from); }
};
template <class __T, int __Fraction, int __Top> struct __std_real_bits {
  __device__ static constexpr __T __magnitude(int __exponent, unsigned long long __fraction) {
    return __exponent == __Top ? __T(1) / __T(__fraction) : __exponent == 0 ? __T(__std_scaled(double(__fraction), 1 - __Top / 2 - __Fraction))
         : __T(__std_scaled(double(__fraction | 1ull << __Fraction), __exponent - __Top / 2 - __Fraction));
  }
  template <class __F> __device__ static constexpr auto __choose(__F __x, int) -> decltype(__x % 2, __T()) {
    return !__builtin_is_constant_evaluated() || __x < 0 || __x > __F(__Top) << __Fraction
         ? __std_copy_bits<__T>(__x) : __magnitude(int(__x >> __Fraction), __x & ((1ull << __Fraction) - 1));
  }
  template <class __F> __device__ static __T __choose(const __F& __x, long) { return __std_copy_bits<__T>(__x); }
  template <class __F> __device__ static constexpr __T __of(const __F& __x) { return __choose(__x, 0); }
};
template <> struct __std_bits<float> : __std_real_bits<float, 23, 255> {};
template <> struct __std_bits<double> : __std_real_bits<double, 52, 2047> {};
}
#define __builtin_bit_cast(__T, ...) (__std_bits<__T>::__of(__VA_ARGS__))
// clang-format on
