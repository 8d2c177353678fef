#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/scan/outline.hpp"

namespace cukiln::detail {

/// What the words of some code say about where it runs.
struct Markers {
  bool device = false;  ///< __device__, __constant__ and their like.
  bool kernel = false;
  bool host = false;
  bool launches = false;
  bool statement = false;  ///< It has a brace or a semicolon.

  bool for_device() const { return device || kernel; }
  bool device_only() const { return kernel || (device && !host); }
  Markers& operator|=(const Markers& other);
  bool operator==(const Markers&) const = default;
};

/// The markers that each of a program's macros stands for, under any of its definitions.
class MacroMarkers {
 public:
  explicit MacroMarkers(const std::vector<const Outline*>& outlines);

  bool is_macro(std::string_view word) const { return macros_.contains(word); }
  Markers of(std::string_view token) const;

 private:
  std::map<std::string_view, Markers> macros_;
};

/// A declaration in a namespace or in a class. Its parts are indices of tokens in Outline::code.
/// For preprocessed code this is exact; for other code it is a guess.
struct Declaration {
  enum class Kind { function, variable, type, enumeration, alias, assertion, other };

  Kind kind = Kind::other;
  /// What other code calls it by. Constructors, destructors and operators have none.
  std::vector<std::string_view> names{};
  std::size_t first = 0;
  std::size_t heading = 0;                  ///< After any `template <...>`.
  std::size_t end = 0;                      ///< After its last token.
  std::optional<std::size_t> name{};        ///< The first name; for an operator, that keyword.
  std::optional<std::size_t> parameters{};  ///< A function's '('.
  std::optional<std::size_t> body{};        ///< What starts a function's definition.
  std::optional<std::size_t> members{};     ///< The '{' of a class or an enumeration.
  std::optional<std::size_t> value{};       ///< What starts the first initializer, or "= 0".
  std::optional<std::size_t> parent{};      ///< The class, which comes earlier in the list.
  std::string_view owner{};                 ///< `A` in the declarator `A::f`.
  std::string scope{};                      ///< "outer::inner::", without unnamed namespaces.
  Markers markers{};

  bool is_template = false;
  bool is_specialization = false;
  bool is_instantiation = false;
  bool is_special = false;  ///< It is called without being named.
  bool is_constexpr = false;
  bool is_const = false;
  bool is_static = false;
  bool is_internal = false;  ///< Static in a namespace, or in an unnamed one.
  bool is_extern = false;
  bool is_virtual = false;
  bool is_friend = false;
  bool is_explicit = false;
  bool deduces_type = false;
  bool has_declarators = false;  ///< After the '}' of a class or an enumeration.
  bool is_typedef = false;
  bool is_plain = true;  ///< No word before its name could be a macro from elsewhere.

  bool is_function() const { return kind == Kind::function; }
};

/// In source order. Empty if the brackets do not pair.
std::vector<Declaration> declarations_of(const Outline& outline, const MacroMarkers& macros);

}  // namespace cukiln::detail
