// std::hash, for the types whose hash in libstdc++ is their value, and for programs to specialize.
#pragma once

// clang-format off
extern "C++" {
#include <__std/traits>

namespace std {
template <class __T, bool> struct __hash_of {
  __hash_of() = delete;
};
template <class __T> struct __hash_of<__T, true> {
  __device__ size_t operator()(__T __x) const noexcept { return (size_t)__x; }
};
template <class __T> struct hash : __hash_of<__T, is_integral<__T>::value || __is_enum(__T) || is_pointer<__T>::value> {};
}
}
// clang-format on
