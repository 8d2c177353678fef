#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cukiln/host_members.hpp"
#include "cukiln/signature.hpp"

namespace cukiln::detail {

/// What may be copied to a device as bytes. `__half2` is not trivially copyable, and neither is a
/// struct that has one.
template <class T>
concept DeviceData = std::is_trivially_copyable_v<T> ||
    (std::is_trivially_destructible_v<T>&& std::is_standard_layout_v<T>&&
         std::is_copy_constructible_v<std::remove_all_extents_t<T>>);

/// A type of the host program. The library makes a Layout of it when it first needs one.
struct HostType {
  Type type{};
  bool is_const = false;
  const char* spelling = "";  ///< The compiler's description of `spelling_of<T>`.

  Layout::Kind kind = Layout::Kind::unknown;
  std::size_t size = 0;
  std::size_t alignment = 0;
  /// Of an array, a pointer or a complex number. It is a function, as a type may point to itself.
  const HostType& (*element)() = nullptr;
  HostMembers members{};
  /// Where the library keeps a digest of the layout. It is 0 until then.
  std::uint64_t* digest = nullptr;
};

// Unlike typeid, this needs no RTTI and works for incomplete types.
template <class T>
constexpr const char* spelling_of() {
  return __PRETTY_FUNCTION__;
}

template <class T>
constexpr Type type_of() {
  if constexpr (std::is_same_v<T, std::byte> || std::is_void_v<T> || std::is_function_v<T> ||
                // NOLINTNEXTLINE(bugprone-sizeof-expression): it asks only whether T is complete.
                !requires { sizeof(T); }) {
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
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return {TypeKind::floating, sizeof(T)};
  } else if constexpr (std::is_pointer_v<T>) {
    return {TypeKind::pointer, sizeof(void*)};
  } else {
    return {TypeKind::structure, sizeof(T)};
  }
}

/// A number has the same kind in both enumerations.
constexpr Layout::Kind layout_kind(TypeKind kind) {
  return kind == TypeKind::structure ? Layout::Kind::opaque : static_cast<Layout::Kind>(kind);
}

template <class T>
concept Complex = !std::is_aggregate_v<T> && requires(const T& number) {
  number.real();
  number.imag();
  requires sizeof(T) == 2 * sizeof(typename T::value_type);
};

// Neither of these variables is inline: a unique symbol would keep a plug-in that uses cukiln from
// being unloaded.
template <class T>
static std::uint64_t host_digest = 0;

template <class Qualified>
static constexpr HostType describe_host_type() {
  using T = std::remove_cv_t<Qualified>;
  constexpr auto type = type_of<T>();
  HostType result{type, std::is_const_v<Qualified>, spelling_of<Qualified>(),
                  layout_kind(type.kind)};
  result.digest = &host_digest<T>;
  if constexpr (type.kind != TypeKind::unknown ||
                std::is_same_v<std::remove_cv_t<std::remove_all_extents_t<T>>, std::byte>) {
    if constexpr (!std::is_unbounded_array_v<T>) {
      result.size = sizeof(T);  // NOLINT(bugprone-sizeof-expression)
      result.alignment = alignof(T);
    }
  }
  if constexpr (type.kind == TypeKind::unknown) {
    return result;
  } else if constexpr (std::is_array_v<T>) {
    result.kind = Layout::Kind::array;
    result.element = &host_type_of<std::remove_extent_t<T>>;
  } else if constexpr (std::is_pointer_v<T>) {
    result.element = &host_type_of<std::remove_pointer_t<T>>;
  } else if constexpr (std::is_class_v<T>) {
    if constexpr (std::is_empty_v<T>) {
      result.members.are_all = true;
    } else if constexpr (Complex<T>) {
      result.element = &host_type_of<typename T::value_type>;
    } else if constexpr (std::is_aggregate_v<T> && (DeviceData<T> || CopiesAsBytes<T>)) {
      result.members = members_of<T>();
    } else if constexpr (PairLike<T>) {
      result.members = {&initializer_of_pair<T>, 1, true};
    }
  }
  return result;
}

template <class T>
static constexpr HostType host_type = describe_host_type<T>();

template <class T>
static const HostType& host_type_of() {
  return host_type<T>;
}

}  // namespace cukiln::detail
