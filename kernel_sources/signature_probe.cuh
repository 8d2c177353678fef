// Included before every CUDA source. NVRTC has no reflection, but it does give the mangled name of
// an expression, so the facts about a kernel's parameters are packed into template arguments:
//
//   &__cukiln::__probe<__cukiln::__signature<decltype(&kernel)>::__type>
//
// All names are reserved ones, as the user's macros must not change them.
#if __cplusplus >= 201402L
namespace __cukiln {

// The values of cukiln::TypeKind.
enum {
  __unknown,
  __boolean,
  __integer,
  __signed_integer,
  __unsigned_integer,
  __floating,
  __pointer,
  __structure
};

template <int __K, int __S, int __A = 0>
struct __facts {
  // A static member would take up device memory.
  enum { __kind = __K, __size = __S, __alignment = __A };
};

template <class __T, bool = __is_enum(__T), class = void>
struct __of : __facts<__unknown, 0> {};  // void, or incomplete.
template <class __T>
struct __of<__T, false, decltype(void(sizeof(__T)))>
    : __facts<__structure, sizeof(__T), alignof(__T)> {};
template <class __T>
struct __of<__T, true> : __of<__underlying_type(__T)> {};
template <class __T>
struct __of<__T*, false> : __facts<__pointer, 8> {};
template <class __T, decltype(sizeof 0) __N>
struct __of<__T[__N], false> : __of<__T> {};

// clang-format off
template <> struct __of<bool> : __facts<__boolean, 1> {};
template <> struct __of<char> : __facts<__integer, 1> {};
template <> struct __of<signed char> : __facts<__signed_integer, 1> {};
template <> struct __of<short> : __facts<__signed_integer, 2> {};
template <> struct __of<int> : __facts<__signed_integer, 4> {};
template <> struct __of<wchar_t> : __facts<__integer, 4> {};
template <> struct __of<long> : __facts<__signed_integer, 8> {};
template <> struct __of<long long> : __facts<__signed_integer, 8> {};
template <> struct __of<unsigned char> : __facts<__unsigned_integer, 1> {};
template <> struct __of<unsigned short> : __facts<__unsigned_integer, 2> {};
template <> struct __of<char16_t> : __facts<__unsigned_integer, 2> {};
template <> struct __of<unsigned> : __facts<__unsigned_integer, 4> {};
template <> struct __of<char32_t> : __facts<__unsigned_integer, 4> {};
template <> struct __of<unsigned long> : __facts<__unsigned_integer, 8> {};
template <> struct __of<unsigned long long> : __facts<__unsigned_integer, 8> {};
template <> struct __of<float> : __facts<__floating, 4> {};
template <> struct __of<double> : __facts<__floating, 8> {};

template <class __T, int __C = 0> struct __target : __of<__T> { enum { __constant = __C }; };
template <class __T> struct __target<const __T> : __target<__T, 1> {};
template <class __T> struct __target<volatile __T> : __target<__T> {};
template <class __T> struct __target<const volatile __T> : __target<__T, 1> {};

template <class __T> struct __pointee : __target<void> {};
template <class __T> struct __pointee<__T*> : __target<__T> {};

template <class __T, int...> struct __parameter;
template <class...> struct __list;
template <class> struct __signature;
// clang-format on

template <class... __A>
struct __signature<void (*)(__A...)> {
  using __type =
      __list<__parameter<__A, __of<__A>::__kind, __of<__A>::__size, __pointee<__A>::__kind,
                         __pointee<__A>::__size, __pointee<__A>::__constant,
                         __of<__A>::__alignment + int(__pointee<__A>::__alignment)>...>;
};

template <class>
__device__ char __probe;

// Debugging information has the type of a variable, but not of a function that is only declared.
template <class __T, int>
__device__ __T __typed;

template <class... __A>
struct __taking {
  template <class __R>
  static __device__ auto __pick(__R (*__f)(__A...)) -> decltype(__f);
};

}  // namespace __cukiln
#endif
