#pragma once

#include <cstddef>
#include <type_traits>

#include "cukiln/signature.hpp"

namespace cukiln::detail {

/// A type of the host program, as much of it as can be compared with a kernel's parameter.
struct HostType {
  Type type{};
  bool is_const = false;
  const char* spelling = "";  ///< The compiler's description of `spelling_of<T>`.
};

// Unlike typeid, this needs no RTTI and works for incomplete types.
template <class T>
constexpr const char* spelling_of() {
  return __PRETTY_FUNCTION__;
}

template <class T>
constexpr Type type_of() {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): it asks only whether T is complete.
  if constexpr (std::is_same_v<T, std::byte> || !requires { sizeof(T); }) {
    return {};
  } else if constexpr (std::is_array_v<T>) {
    return type_of<std::remove_cv_t<std::remove_extent_t<T>>>();
  } else if constexpr (std::is_enum_v<T>) {
    return type_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return {TypeKind::boolean, 1};
  } else if constexpr (std::is_same_v<T, char>) {
    return {TypeKind::integer, 1};
  } else if constexpr (std::is_integral_v<T>) {
    return {std::is_signed_v<T> ? TypeKind::signed_integer : TypeKind::unsigned_integer, sizeof(T)};
  } else if constexpr (std::is_floating_point_v<T>) {
    return {TypeKind::floating, sizeof(T)};
  } else if constexpr (std::is_pointer_v<T>) {
    return {TypeKind::pointer, sizeof(void*)};
  } else {
    return {TypeKind::structure, sizeof(T)};
  }
}

// Not inline: a unique symbol would keep a plug-in that uses cukiln from being unloaded.
template <class T>
static constexpr HostType host_type{type_of<std::remove_cv_t<T>>(), std::is_const_v<T>,
                                    spelling_of<T>()};

}  // namespace cukiln::detail
