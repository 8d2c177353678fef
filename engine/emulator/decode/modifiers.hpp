#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "emulator/code.hpp"

namespace cukiln::detail::emulator {

/// The space that ".global" or ".shared::cta" names.
std::optional<Space> space_named(std::string_view word);

/// An instruction's modifiers. A decoder takes those that it understands, and the instruction is
/// refused if any is left.
class Modifiers {
 public:
  using Words = std::initializer_list<std::string_view>;

  Modifiers() = default;
  explicit Modifiers(std::vector<std::string_view> words) : words_(std::move(words)) {}

  bool empty() const { return words_.empty(); }
  bool take(std::string_view word) { return std::erase(words_, word) > 0; }
  /// Takes all of these, and returns the first that was there; empty if none was.
  std::string_view take_any(Words words);
  /// Takes the first word that `is_wanted`; empty if there is none.
  std::string_view take_first(bool (*is_wanted)(std::string_view word));
  /// `generic` if none is named.
  Space take_space();
  /// The first of the fundamental types, such as ".f32"; empty if there is none.
  std::string_view take_type();
  /// The lanes of .v2, .v4 or .v8; else 1.
  int take_vector();
  /// Which change how fast an access is, and nothing else.
  void take_cache_hints();

 private:
  std::vector<std::string_view> words_;
};

}  // namespace cukiln::detail::emulator
