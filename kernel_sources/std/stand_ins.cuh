// What stands for the types and the code that only a host has. `__id` tells an error's cause.
#pragma once

// clang-format off
extern "C++" {
namespace __host {

// Nothing is known of it. Whatever needs its definition fails, also in a test by SFINAE.
template <int __id> struct __opaque { static_assert(__id < 0, "__host_only"); };

// It has no definition, so a call that is not optimized away does not link.
template <int __id> [[noreturn]] __device__ void __code();

// To ask whether an argument converts to a parameter is an error where the answer is not known.
template <int __id, class __T, class __Self> struct __refusal { static_assert(__id < 0, "__host_only"); };
template <int __id, class __T> struct __refusal<__id, __T, __T> {};
template <int __id, int __size, bool __copies> struct __object;

// A parameter of a class to which only a list converts, a string, or nullptr.
#define __HOST_PARAMETER(__name, ...) template <int __id> struct __name { \
  __device__ __name(); __device__ __name(const __name&); __VA_ARGS__; \
  template <int __i, int __n, bool __c, class = typename __refusal<__id, __object<__i, __n, __c>, void>::type> \
  __device__ __name(const __object<__i, __n, __c>&); };
__HOST_PARAMETER(__class, template <class __T> __device__ __class(std::initializer_list<__T>))
__HOST_PARAMETER(__text, __device__ __text(const char*))
__HOST_PARAMETER(__pointer, __device__ __pointer(decltype(nullptr)))

// A parameter of which nothing is known.
template <int __id, class __Self = void> struct __unknown {
  __device__ __unknown();
  template <class __T, class = typename __refusal<__id, __T, __Self>::type> __device__ __unknown(const __T&);
};

// A member with the layout and the special members of a container.
template <int __id, int __size, bool __copies> struct __object {
  __device__ __object();
  __device__ __object(const __object&);
  __device__ __object(__object&&) noexcept;
  __device__ __object& operator=(const __object&);
  __device__ __object& operator=(__object&&) noexcept;
  __device__ ~__object();
 private:
  long __words[__size / 8];
};
template <int __id, int __size> struct __object<__id, __size, false> {
  __device__ constexpr __object() noexcept : __words() {}
  __device__ __object(__object&&) noexcept;
  __device__ __object& operator=(__object&&) noexcept;
  __device__ ~__object();
 private:
  long __words[__size / 8];
};

// A value that only the host can compute.
struct __any { template <class __T> __device__ operator __T&() const; };

}
}
// clang-format on
