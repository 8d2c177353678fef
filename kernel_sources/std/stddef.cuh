// <stddef.h>. NVRTC has size_t, ptrdiff_t and NULL built in.
#pragma once

#include <__std/builtins>

#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
typedef __std_max_align max_align_t;

namespace std {
using ::max_align_t;
using ::ptrdiff_t;
using ::size_t;
using nullptr_t = decltype(nullptr);
}  // namespace std
