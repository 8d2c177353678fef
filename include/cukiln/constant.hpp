#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "cukiln/export.h"
#include "cukiln/host_type.hpp"

namespace cukiln::detail {
CUKILN_DETAIL_API std::string spell(float value);
CUKILN_DETAIL_API std::string spell(double value);
CUKILN_DETAIL_API std::string spell(long long value, const char* suffix);
CUKILN_DETAIL_API std::string spell(unsigned long long value, const char* suffix);
CUKILN_DETAIL_API std::string spell(const HostType& type);
}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

/// What a kernel is specialized with: a number, an enumerator, a `type<T>()`, or code as text.
/// A number keeps its type and, if it is a float, every bit.
class Constant {
 public:
  Constant() = default;
  Constant(std::string code) : text_(std::move(code)) {}
  Constant(std::string_view code) : text_(code) {}
  Constant(const char* code) : text_(code) {}
  template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
  Constant(T value) : text_(spell(value)) {}

  /// As CUDA source.
  const std::string& text() const noexcept { return text_; }
  friend bool operator==(const Constant&, const Constant&) = default;

 private:
  template <class T>
  static std::string spell(T value) {
    static_assert(sizeof(T) <= 8, "a constant has at most 64 bits");
    if constexpr (std::is_enum_v<T>) {
      return "static_cast<" + detail::spell(detail::host_type<T>) + ">(" +
             spell(static_cast<std::underlying_type_t<T>>(value)) + ")";
    } else if constexpr (std::is_same_v<T, bool>) {
      return value ? "true" : "false";
    } else if constexpr (std::is_floating_point_v<T>) {
      return detail::spell(value);
    } else {
      using Promoted = decltype(+value);
      using Wide = std::conditional_t<std::is_signed_v<Promoted>, long long, unsigned long long>;
      const char* suffix = std::is_same_v<Promoted, Wide> ? "ll" : sizeof(T) == 8 ? "l" : "";
      return detail::spell(static_cast<Wide>(+value), suffix);
    }
  }

  std::string text_;
};

/// A type, by its name. The kernel's source must declare a struct or an enum under the same name.
template <class T>
Constant type() {
  return detail::spell(detail::host_type<T>);
}

/// The name of a kernel template with its arguments: `instance("blur", {type<float>(), 3})`.
CUKILN_API std::string instance(std::string_view name, std::initializer_list<Constant> arguments);

}  // namespace cukiln::inline CUKILN_RELEASE
