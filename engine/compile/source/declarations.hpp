#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "compile/source/outline.hpp"

namespace cukiln::detail {

/// What the words of some code say about where it runs.
struct Markers {
  bool device = false;  ///< __device__, __constant__ and their like.
  bool kernel = false;
  bool host = false;
  bool launches = false;
  bool statement = false;  ///< It has a brace or a semicolon.

  bool for_device() const { return device || kernel; }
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

/// A declaration in a namespace or in a class, as far as tokens show it.
struct Declaration {
  enum class Kind { function, variable, type, other };

  Kind kind = Kind::other;
  /// What other code calls it by. Constructors, operators and others that are used without being
  /// named have none.
  std::vector<std::string_view> names{};
  std::size_t first = 0;  ///< Its tokens in Outline::code, and the one after them.
  std::size_t end = 0;
  std::optional<std::size_t> body{};    ///< The token that starts a function's definition.
  std::optional<std::size_t> parent{};  ///< The class, which comes earlier in the list.
  Markers markers{};                    ///< A class has those of its members.
  bool is_constexpr = false;
  bool is_template = false;
  bool is_plain = true;  ///< No word before its name could be a macro from elsewhere.
};

/// In source order. Empty if the brackets do not pair.
std::vector<Declaration> declarations_of(const Outline& outline, const MacroMarkers& macros);

}  // namespace cukiln::detail
