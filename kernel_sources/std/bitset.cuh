// <bitset>. libcu++'s is filled up with zeros to whole words of 64 bits, as the host's is.
#pragma once

// clang-format off
extern "C++" {
#include <cuda/std/bitset>

namespace std {
template <size_t __N> struct __zeros { char __bytes[__N] = {}; };
template <> struct __zeros<0> {};

template <size_t __N>
struct alignas(__N == 0 ? 1 : 8) bitset : ::cuda::std::bitset<__N>, __zeros<__N == 0 ? 0 : (8 - sizeof(::cuda::std::bitset<__N>) % 8) % 8> {
  using ::cuda::std::bitset<__N>::bitset;
  bitset() = default;
  __device__ constexpr bitset(const ::cuda::std::bitset<__N>& __bits) : ::cuda::std::bitset<__N>(__bits) {}
};
}
}
// clang-format on
