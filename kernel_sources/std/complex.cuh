// The functions of <complex>. A using-declaration would also bring libcu++'s sqrt(float), which is
// ambiguous with NVRTC's.
#pragma once

// clang-format off
extern "C++" {
#include <cuda/std/complex>

namespace std {
using ::cuda::std::complex;
using ::cuda::std::arg; using ::cuda::std::conj; using ::cuda::std::imag; using ::cuda::std::norm;
using ::cuda::std::polar; using ::cuda::std::proj; using ::cuda::std::real;

template <class> struct __if_complex {};
template <class __T> struct __if_complex<complex<__T>> { using __type = complex<__T>; using __part = __T; };

#define __STD_COMPLEX(__f, __gives) template <class __Z> \
  __device__ typename __if_complex<__Z>::__gives __f(const __Z& __z) { return ::cuda::std::__f(__z); }
__STD_COMPLEX(abs, __part) __STD_COMPLEX(sqrt, __type) __STD_COMPLEX(exp, __type)
__STD_COMPLEX(log, __type) __STD_COMPLEX(log10, __type)
__STD_COMPLEX(sin, __type) __STD_COMPLEX(cos, __type) __STD_COMPLEX(tan, __type)
__STD_COMPLEX(sinh, __type) __STD_COMPLEX(cosh, __type) __STD_COMPLEX(tanh, __type)
__STD_COMPLEX(asin, __type) __STD_COMPLEX(acos, __type) __STD_COMPLEX(atan, __type)
template <class __Z, class __P, class = typename __if_complex<__Z>::__type>
__device__ auto pow(const __Z& __z, const __P& __p) { return ::cuda::std::pow(__z, __p); }
}
}
// clang-format on
