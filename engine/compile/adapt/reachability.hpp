#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compile/adapt/preprocessed.hpp"

namespace cukiln::detail {

/// Text in place of some tokens.
struct Patch {
  TokenRange range;
  std::string text;
};

/// What earlier compiles have shown of one declaration.
struct Repair {
  bool is_left_out = false;
  bool loses_body = false;
  bool becomes_constexpr = false;
  std::vector<Patch> patches{};
};

/// The declarations of preprocessed code, by name and by class.
class DeclarationIndex {
 public:
  explicit DeclarationIndex(const Preprocessed& code);

  /// A constructor and a destructor go by the name of their class, and an operator by "operator".
  std::span<const std::size_t> named(std::string_view name) const;
  const std::vector<std::size_t>& members_of(std::size_t type) const { return members_[type]; }
  /// The innermost declaration around a token.
  std::optional<std::size_t> around(std::size_t token) const;

  bool names_kernel(std::string_view name) const;
  /// Whether all declarations of this name, and at least one, are classes.
  bool names_class(std::string_view name) const;
  /// Whether a value of another type may convert to a class of this name.
  bool has_converting_constructor(std::string_view name) const;
  /// With those of a prototype, which a definition need not repeat.
  Markers markers_of(std::size_t declaration) const { return markers_[declaration]; }

 private:
  const Preprocessed& code_;
  std::map<std::string_view, std::vector<std::size_t>> by_name_;
  std::vector<std::vector<std::size_t>> members_;
  std::vector<Markers> markers_;
};

/// Where the search for what device code can see begins.
struct Roots {
  Words needed{};   ///< The words of the kernels' names that the host asks for.
  Words guessed{};  ///< Those of the instances that host code launches.
  Words helpers{};  ///< Functions without __device__ that device code has been seen to call.
  bool all_helpers = false;  ///< Any such function that is mentioned may be one.
  bool keep_unused = false;  ///< All is meant for the device, as under -default-device.
};

/// Which declarations stay. One goes only if no code that stays spells its name, and the language
/// does not use it unnamed.
struct Reachability {
  enum class Level {
    none,
    checked,  ///< No kernel can reach it. It stays so that its errors are told, or for a linker.
    needed,
  };

  std::vector<Level> levels;
  std::vector<bool> keeps_body;
  Words needed_words;
};

Reachability find_reach(const Preprocessed& code, const DeclarationIndex& index,
                        const std::vector<Repair>& repairs, const Roots& roots);

/// Why a function is certainly the host's, as in "is declared __host__"; else empty.
std::string_view why_host_function(const Preprocessed& code, const Declaration& function,
                                   Markers markers, bool keep_unused);

/// The last part of the type's name in `const ns::Name<T>* p`; nothing if it begins otherwise.
std::optional<std::size_t> type_name_in(const Outline& outline, TokenRange range);

}  // namespace cukiln::detail
