// <complex>. libcu++'s class is aligned to its whole size, which would move it in a struct, so this
// one has the host's layout and borrows only the functions.
#pragma once

// clang-format off
extern "C++" {
#include <cuda/std/complex>

namespace std {

template <class __T>
class complex {
  __T __re_, __im_;
  template <class __U> using __widens = ::cuda::std::integral_constant<bool, sizeof(__U) <= sizeof(__T)>;

 public:
  using value_type = __T;
  __device__ constexpr complex(const __T& __re = __T(), const __T& __im = __T()) : __re_(__re), __im_(__im) {}
  template <class __U, typename ::cuda::std::enable_if<__widens<__U>::value, int>::type = 0>
  __device__ constexpr complex(const complex<__U>& __z) : __re_(__z.real()), __im_(__z.imag()) {}
  template <class __U, typename ::cuda::std::enable_if<!__widens<__U>::value, int>::type = 0>
  __device__ explicit constexpr complex(const complex<__U>& __z) : __re_(__z.real()), __im_(__z.imag()) {}

  __device__ constexpr __T real() const { return __re_; }
  __device__ constexpr __T imag() const { return __im_; }
  __device__ constexpr void real(__T __x) { __re_ = __x; }
  __device__ constexpr void imag(__T __x) { __im_ = __x; }

  __device__ constexpr complex& operator=(const __T& __x) { return *this = complex(__x); }
  template <class __U> __device__ constexpr complex& operator=(const complex<__U>& __z) { return *this = complex(__z); }
  __device__ constexpr complex& operator+=(const __T& __x) { __re_ += __x; return *this; }
  __device__ constexpr complex& operator-=(const __T& __x) { __re_ -= __x; return *this; }
  __device__ constexpr complex& operator*=(const __T& __x) { return *this = complex(__re_ * __x, __im_ * __x); }
  __device__ constexpr complex& operator/=(const __T& __x) { return *this = complex(__re_ / __x, __im_ / __x); }
#define __STD_ASSIGNS(__op) template <class __U> __device__ constexpr complex& operator __op##=(const complex<__U>& __z) { \
    using __R = ::cuda::std::complex<decltype(__T() + __U())>; \
    const __R __r = __R(__re_, __im_) __op __R(__z.real(), __z.imag()); \
    return *this = complex(__r.real(), __r.imag()); }
  __STD_ASSIGNS(+) __STD_ASSIGNS(-) __STD_ASSIGNS(*) __STD_ASSIGNS(/)
};

template <class __T> __device__ constexpr ::cuda::std::complex<__T> __theirs(const complex<__T>& __z) { return {__z.real(), __z.imag()}; }
template <class __T> __device__ constexpr complex<__T> __ours(const ::cuda::std::complex<__T>& __z) { return {__z.real(), __z.imag()}; }

#define __STD_OPERATOR(__op) \
  template <class __T> __device__ constexpr complex<__T> operator __op(const complex<__T>& __a, const complex<__T>& __b) { return __ours(__theirs(__a) __op __theirs(__b)); } \
  template <class __T> __device__ constexpr complex<__T> operator __op(const complex<__T>& __a, const __T& __b) { return __ours(__theirs(__a) __op __b); } \
  template <class __T> __device__ constexpr complex<__T> operator __op(const __T& __a, const complex<__T>& __b) { return __ours(__a __op __theirs(__b)); }
__STD_OPERATOR(+) __STD_OPERATOR(-) __STD_OPERATOR(*) __STD_OPERATOR(/)
#define __STD_COMPARES(__op) \
  template <class __T> __device__ constexpr bool operator __op(const complex<__T>& __a, const complex<__T>& __b) { return __theirs(__a) __op __theirs(__b); } \
  template <class __T> __device__ constexpr bool operator __op(const complex<__T>& __a, const __T& __b) { return __theirs(__a) __op __b; } \
  template <class __T> __device__ constexpr bool operator __op(const __T& __a, const complex<__T>& __b) { return __a __op __theirs(__b); }
__STD_COMPARES(==) __STD_COMPARES(!=)
template <class __T> __device__ constexpr complex<__T> operator+(const complex<__T>& __z) { return __z; }
template <class __T> __device__ constexpr complex<__T> operator-(const complex<__T>& __z) { return {-__z.real(), -__z.imag()}; }

#define __STD_PART(__f) template <class __T> __device__ constexpr __T __f(const complex<__T>& __z) { return ::cuda::std::__f(__theirs(__z)); }
#define __STD_WHOLE(__f) template <class __T> __device__ constexpr complex<__T> __f(const complex<__T>& __z) { return __ours(::cuda::std::__f(__theirs(__z))); }
__STD_PART(real) __STD_PART(imag) __STD_PART(abs) __STD_PART(arg) __STD_PART(norm)
__STD_WHOLE(conj) __STD_WHOLE(proj) __STD_WHOLE(sqrt) __STD_WHOLE(exp) __STD_WHOLE(log) __STD_WHOLE(log10)
__STD_WHOLE(sin) __STD_WHOLE(cos) __STD_WHOLE(tan) __STD_WHOLE(sinh) __STD_WHOLE(cosh) __STD_WHOLE(tanh)
__STD_WHOLE(asin) __STD_WHOLE(acos) __STD_WHOLE(atan) __STD_WHOLE(asinh) __STD_WHOLE(acosh) __STD_WHOLE(atanh)
template <class __T> __device__ complex<__T> polar(const __T& __r, const __T& __angle = __T()) { return __ours(::cuda::std::polar(__r, __angle)); }

// A real number counts as a complex one.
template <class __T, bool = ::cuda::std::is_arithmetic<__T>::value> struct __part_of {};
template <class __T> struct __part_of<__T, true> { using __type = typename ::cuda::std::conditional<::cuda::std::is_integral<__T>::value, double, __T>::type; };
#define __STD_REAL(__f) template <class __T, class __R = typename __part_of<__T>::__type> \
  __device__ constexpr auto __f(__T __x) -> decltype(__f(complex<__R>())) { return __f(complex<__R>(__x)); }
__STD_REAL(real) __STD_REAL(imag) __STD_REAL(arg) __STD_REAL(norm) __STD_REAL(conj) __STD_REAL(proj)

template <class __T, class __U> __device__ auto pow(const complex<__T>& __a, const complex<__U>& __b) { return __ours(::cuda::std::pow(__theirs(__a), __theirs(__b))); }
template <class __T, class __U, class = typename __part_of<__U>::__type>
__device__ auto pow(const complex<__T>& __a, const __U& __b) { return __ours(::cuda::std::pow(__theirs(__a), __b)); }
template <class __T, class __U, class = typename __part_of<__T>::__type>
__device__ auto pow(const __T& __a, const complex<__U>& __b) { return __ours(::cuda::std::pow(__a, __theirs(__b))); }
// As in libstdc++, an int keeps the type and gives a product.
template <class __T> __device__ complex<__T> pow(const complex<__T>& __z, int __n) {
  unsigned __left = __n < 0 ? 0U - __n : __n;
  complex<__T> __square = __z, __r = __left % 2 != 0 ? __z : complex<__T>(1);
  while (__left >>= 1) {
    __square *= __square;
    if (__left % 2 != 0) __r *= __square;
  }
  return __n < 0 ? complex<__T>(1) / __r : __r;
}

}
}
// clang-format on
