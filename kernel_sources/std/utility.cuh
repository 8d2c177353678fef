// The small parts of <utility>. NVRTC has std::move and std::forward built in.
#pragma once

// clang-format off
extern "C++" {
namespace std {

#if __cplusplus >= 202002L
#define __STD_CONSTEXPR_20 constexpr
#else
#define __STD_CONSTEXPR_20
#endif

template <class __T> __device__ __T& __an_object() noexcept;
template <class __T, class = decltype(__T(std::move(__an_object<__T>())), __an_object<__T>() = std::move(__an_object<__T>()), 0)>
__device__ __STD_CONSTEXPR_20 void swap(__T& __a, __T& __b) noexcept(noexcept(__T(std::move(__a))) && noexcept(__a = std::move(__b))) {
  __T __old = static_cast<__T&&>(__a);
  __a = static_cast<__T&&>(__b);
  __b = static_cast<__T&&>(__old);
}
template <class __T, size_t __N>
__device__ __STD_CONSTEXPR_20 void swap(__T (&__a)[__N], __T (&__b)[__N]) noexcept(__is_trivially_copyable(__T)) {
  for (size_t __i = 0; __i < __N; ++__i) swap(__a[__i], __b[__i]);
}

template <class __T, __T... __I>
struct integer_sequence {
  using value_type = __T;
  __device__ static constexpr size_t size() noexcept { return sizeof...(__I); }
};
template <class, class> struct __joined;
template <class __T, __T... __I, __T... __J>
struct __joined<integer_sequence<__T, __I...>, integer_sequence<__T, __J...>> {
  using __type = integer_sequence<__T, __I..., __T(sizeof...(__I) + __J)...>;
};
template <class __T, size_t __N>
struct __counted : __joined<typename __counted<__T, __N / 2>::__type, typename __counted<__T, __N - __N / 2>::__type> {};
template <class __T> struct __counted<__T, 0> { using __type = integer_sequence<__T>; };
template <class __T> struct __counted<__T, 1> { using __type = integer_sequence<__T, 0>; };

template <class __T, __T __N> using make_integer_sequence = typename __counted<__T, __N>::__type;
template <size_t... __I> using index_sequence = integer_sequence<size_t, __I...>;
template <size_t __N> using make_index_sequence = make_integer_sequence<size_t, __N>;
template <class... __T> using index_sequence_for = make_index_sequence<sizeof...(__T)>;

}
}
// clang-format on
