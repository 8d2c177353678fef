#pragma once

#include <array>
#include <cstddef>

/// Compiles a function once for each set of the host's vector instructions, and picks one at run
/// time. The function is plain C++, so all give the same result.
namespace cukiln::detail::emulator {

enum class VectorUnit { portable, avx2, avx512 };

/// The widest that this processor has. A test may lower it, for kernels that have not yet run.
VectorUnit& vector_unit();

#if defined(__x86_64__) && defined(__OPTIMIZE__)
#define CUKILN_VECTOR_VERSIONS 1
#else
#define CUKILN_VECTOR_VERSIONS 0
#endif

template <class Pointer>
struct Vectorized {
  std::array<Pointer, 3> versions{};

  explicit operator bool() const { return versions[0] != nullptr; }
  Pointer chosen() const { return versions[static_cast<std::size_t>(vector_unit())]; }
};

template <auto function, class = decltype(function)>
struct VectorVersions;

// All that the function calls is inlined, so it must reach rare code through a pointer.
template <auto function, class Result, class... Parameters>
struct VectorVersions<function, Result (*)(Parameters...)> {
  [[gnu::flatten]] static Result portable(Parameters... given) { return function(given...); }
#if CUKILN_VECTOR_VERSIONS
  [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2")]] static Result avx2(Parameters... given) {
    return function(given...);
  }
  [[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,avx512bw,fma,bmi,bmi2")]] static Result
  avx512(Parameters... given) {
    return function(given...);
  }
  static constexpr Vectorized<decltype(function)> all{{ portable, avx2, avx512 }};
#else
  static constexpr Vectorized<decltype(function)> all{{portable, portable, portable}};
#endif
};

template <auto function>
inline constexpr auto vectorized = VectorVersions<function>::all;

}  // namespace cukiln::detail::emulator
