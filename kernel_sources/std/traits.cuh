// The type traits that kernels use most. libcu++'s <type_traits> takes thirty times as long as a
// trivial compile, so only the rarer ones come from there.
#pragma once

// clang-format off
extern "C++" {
namespace std {

template <class __T, __T __V>
struct integral_constant {
  static constexpr __T value = __V;
  using value_type = __T;
  using type = integral_constant;
  __device__ constexpr operator __T() const noexcept { return __V; }
  __device__ constexpr __T operator()() const noexcept { return __V; }
};
template <bool __V> using bool_constant = integral_constant<bool, __V>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <class...> using void_t = void;

template <bool, class = void> struct enable_if {};
template <class __T> struct enable_if<true, __T> { using type = __T; };
template <bool __V, class __T = void> using enable_if_t = typename enable_if<__V, __T>::type;
template <bool, class __T, class> struct conditional { using type = __T; };
template <class __T, class __U> struct conditional<false, __T, __U> { using type = __U; };
template <bool __V, class __T, class __U> using conditional_t = typename conditional<__V, __T, __U>::type;

#if __cplusplus >= 201402L
#define __STD_VALUE(__name) template <class... __T> constexpr auto __name##_v = __name<__T...>::value;
#else
#define __STD_VALUE(__name)
#endif
#define __STD_IS(__name, ...) \
  template <class __T> struct __name : bool_constant<(__VA_ARGS__)> {}; __STD_VALUE(__name)
#define __STD_ARE(__name, ...) \
  template <class __T, class __U> struct __name : bool_constant<(__VA_ARGS__)> {}; __STD_VALUE(__name)
#define __STD_MAKES(__name, ...) template <class __T> struct __name { using type = __VA_ARGS__; }; \
  template <class __T> using __name##_t = typename __name<__T>::type;
#define __STD_STRIPS(__name, ...) template <class __T> struct __name<__VA_ARGS__> { using type = __T; };
#define __STD_HOLDS(__name, ...) template <class __T> struct __name<__VA_ARGS__> : true_type {};

__STD_MAKES(type_identity, __T)
__STD_MAKES(remove_const, __T) __STD_STRIPS(remove_const, const __T)
__STD_MAKES(remove_volatile, __T) __STD_STRIPS(remove_volatile, volatile __T)
__STD_MAKES(remove_cv, remove_const_t<remove_volatile_t<__T>>)
__STD_MAKES(remove_reference, __T) __STD_STRIPS(remove_reference, __T&) __STD_STRIPS(remove_reference, __T&&)
__STD_MAKES(remove_cvref, remove_cv_t<remove_reference_t<__T>>)
__STD_MAKES(remove_pointer, __T) __STD_STRIPS(remove_pointer, __T*) __STD_STRIPS(remove_pointer, __T* const)
__STD_STRIPS(remove_pointer, __T* volatile) __STD_STRIPS(remove_pointer, __T* const volatile)
__STD_MAKES(remove_extent, __T) __STD_STRIPS(remove_extent, __T[])
template <class __T, size_t __N> struct remove_extent<__T[__N]> { using type = __T; };
__STD_MAKES(add_const, const __T) __STD_MAKES(add_volatile, volatile __T) __STD_MAKES(add_cv, const volatile __T)

template <class __T, class = void> struct __referring { using __left = __T; using __right = __T; };
template <class __T> struct __referring<__T, void_t<__T&>> { using __left = __T&; using __right = __T&&; };
__STD_MAKES(add_lvalue_reference, typename __referring<__T>::__left)
__STD_MAKES(add_rvalue_reference, typename __referring<__T>::__right)
template <class __T, class = void> struct __pointing { using __type = __T; };
template <class __T> struct __pointing<__T, void_t<remove_reference_t<__T>*>> { using __type = remove_reference_t<__T>*; };
__STD_MAKES(add_pointer, typename __pointing<__T>::__type)
template <class __T> __device__ add_rvalue_reference_t<__T> declval() noexcept;

__STD_ARE(is_same, false) __STD_HOLDS(is_same, __T, __T)
__STD_IS(is_const, false) __STD_HOLDS(is_const, const __T)
__STD_IS(is_volatile, false) __STD_HOLDS(is_volatile, volatile __T)
__STD_IS(is_lvalue_reference, false) __STD_HOLDS(is_lvalue_reference, __T&)
__STD_IS(is_rvalue_reference, false) __STD_HOLDS(is_rvalue_reference, __T&&)
__STD_IS(is_reference, !is_same<__T, remove_reference_t<__T>>::value)
__STD_IS(is_pointer, !is_same<__T, remove_pointer_t<__T>>::value)
__STD_IS(is_array, !is_same<__T, remove_extent_t<__T>>::value)
__STD_IS(is_function, !is_const<const __T>::value && !is_reference<__T>::value)

template <class...> struct conjunction : true_type {};
template <class __T> struct conjunction<__T> : __T {};
template <class __T, class... __U> struct conjunction<__T, __U...> : conditional_t<bool(__T::value), conjunction<__U...>, __T> {};
template <class...> struct disjunction : false_type {};
template <class __T> struct disjunction<__T> : __T {};
template <class __T, class... __U> struct disjunction<__T, __U...> : conditional_t<bool(__T::value), __T, disjunction<__U...>> {};
__STD_VALUE(conjunction) __STD_VALUE(disjunction) __STD_IS(negation, !__T::value)

template <class __T, class... __U> using __among = disjunction<is_same<remove_cv_t<__T>, __U>...>;
template <class __T> struct __wider_integer : false_type {};
#ifdef __CUDACC_RTC_INT128__
template <> struct __wider_integer<__int128> : true_type {};
template <> struct __wider_integer<unsigned __int128> : true_type {};
#endif
#ifdef __cpp_char8_t
template <> struct __wider_integer<char8_t> : true_type {};
#endif
__STD_IS(is_void, __among<__T, void>::value)
__STD_IS(is_null_pointer, __among<__T, decltype(nullptr)>::value)
__STD_IS(is_floating_point, __among<__T, float, double, long double>::value)
__STD_IS(is_integral, __wider_integer<remove_cv_t<__T>>::value ||
         __among<__T, int, unsigned, long, unsigned long, long long, unsigned long long, short,
                 unsigned short, char, signed char, unsigned char, bool, wchar_t, char16_t, char32_t>::value)
__STD_IS(is_arithmetic, is_integral<__T>::value || is_floating_point<__T>::value)
__STD_IS(is_fundamental, is_arithmetic<__T>::value || is_void<__T>::value || is_null_pointer<__T>::value)
__STD_IS(is_compound, !is_fundamental<__T>::value)
__STD_IS(is_object, !is_function<__T>::value && !is_reference<__T>::value && !is_void<__T>::value)
__STD_IS(is_scalar, is_object<__T>::value && !is_array<__T>::value && !__is_class(__T) && !__is_union(__T))
template <class __T, class __U = conditional_t<is_arithmetic<__T>::value, __T, unsigned>>
struct __goes_below_zero : bool_constant<(__U(-1) < __U(1) && __U(-1) != __U(0))> {};
__STD_IS(is_signed, __goes_below_zero<__T>::value)
__STD_IS(is_unsigned, is_arithmetic<__T>::value && !is_signed<__T>::value)

__STD_IS(is_enum, __is_enum(__T)) __STD_IS(is_class, __is_class(__T)) __STD_IS(is_union, __is_union(__T))
__STD_IS(is_empty, __is_empty(__T)) __STD_IS(is_pod, __is_pod(__T)) __STD_IS(is_trivial, __is_trivial(__T))
__STD_IS(is_polymorphic, __is_polymorphic(__T)) __STD_IS(is_abstract, __is_abstract(__T)) __STD_IS(is_final, __is_final(__T))
__STD_IS(is_trivially_destructible, __is_trivially_destructible(__T))
__STD_IS(is_standard_layout, __is_standard_layout(__T))
__STD_IS(is_trivially_copyable, __is_trivially_copyable(__T))
__STD_ARE(is_base_of, __is_base_of(__T, __U))
__STD_ARE(is_convertible, __is_convertible_to(__T, __U))
template <class __T> struct alignment_of : integral_constant<size_t, alignof(__T)> {};
__STD_VALUE(alignment_of)
template <size_t __N, size_t __A = 16> struct aligned_storage { struct alignas(__A) type { unsigned char __bytes[__N]; }; };
template <size_t __N, size_t __A = 16> using aligned_storage_t = typename aligned_storage<__N, __A>::type;

template <class __T, bool = __is_enum(__T)> struct __underlying {};
template <class __T> struct __underlying<__T, true> { using type = __underlying_type(__T); };
template <class __T> struct underlying_type : __underlying<__T> {};
template <class __T> using underlying_type_t = typename underlying_type<__T>::type;

template <class __T, class __U = remove_reference_t<__T>>
struct __decayed : conditional_t<is_array<__U>::value, add_pointer<remove_extent_t<__U>>,
                                 conditional_t<is_function<__U>::value, add_pointer<__U>, remove_cv<__U>>> {};
__STD_MAKES(decay, typename __decayed<__T>::type)

template <class...> struct common_type {};
template <class __T, class __U, class = void> struct __common {};
template <class __T, class __U>
struct __common<__T, __U, void_t<decltype(false ? declval<__T>() : declval<__U>())>>
    : decay<decltype(false ? declval<__T>() : declval<__U>())> {};
// A program may specialize it for two decayed types.
template <class __T> struct common_type<__T> : common_type<__T, __T> {};
template <class __T, class __U> struct common_type<__T, __U>
    : conditional_t<is_same<__T, decay_t<__T>>::value && is_same<__U, decay_t<__U>>::value,
                    __common<__T, __U>, common_type<decay_t<__T>, decay_t<__U>>> {};
template <class, class, class...> struct __common_rest {};
template <class __C, class... __W> struct __common_rest<void_t<typename __C::type>, __C, __W...> : common_type<typename __C::type, __W...> {};
template <class __T, class __U, class __V, class... __W>
struct common_type<__T, __U, __V, __W...> : __common_rest<void, common_type<__T, __U>, __V, __W...> {};
template <class... __T> using common_type_t = typename common_type<__T...>::type;

template <class __S, class __U> struct __signs { using __signed_type = __S; using __unsigned_type = __U; };
template <size_t> struct __sized;
template <> struct __sized<1> : __signs<signed char, unsigned char> {};
template <> struct __sized<2> : __signs<short, unsigned short> {};
template <> struct __sized<4> : __signs<int, unsigned> {};
template <> struct __sized<8> : __signs<long, unsigned long> {};
#ifdef __CUDACC_RTC_INT128__
template <> struct __sized<16> : __signs<__int128, unsigned __int128> {};
#endif
template <class __T> using __signs_of = enable_if_t<is_integral<__T>::value || __is_enum(__T),
    conditional_t<__among<__T, long long, unsigned long long>::value, __signs<long long, unsigned long long>, __sized<sizeof(__T)>>>;
template <class __T, class __U, class __V = conditional_t<is_const<__T>::value, const __U, __U>>
using __qualified_like = conditional_t<is_volatile<__T>::value, volatile __V, __V>;
__STD_MAKES(make_signed, __qualified_like<__T, typename __signs_of<__T>::__signed_type>)
__STD_MAKES(make_unsigned, __qualified_like<__T, typename __signs_of<__T>::__unsigned_type>)

}
}
// clang-format on
