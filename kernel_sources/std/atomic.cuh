// std::atomic. libcu++ widens a small type to 32 bits, which would move the members after it.
#pragma once

// clang-format off
extern "C++" {
#include <cuda/std/atomic>

namespace std {
template <class __T>
struct atomic : ::cuda::std::atomic<__T> {
  static_assert(sizeof(::cuda::std::atomic<__T>) == sizeof(__T),
                "this std::atomic would not have the host's size: use a 32-bit type, or cuda::std::atomic");
  using ::cuda::std::atomic<__T>::atomic;
  using ::cuda::std::atomic<__T>::operator=;
};
}
}
// clang-format on
