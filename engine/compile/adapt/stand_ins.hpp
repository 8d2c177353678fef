#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compile/adapt/reachability.hpp"

namespace cukiln::detail {

/// A class of the host's libraries, which device code cannot use but may stand beside.
struct HostClass {
  enum class Source { nothing, text, null, anything };

  std::string_view names;
  int size;  ///< In libstdc++, on a 64-bit host; 0 if it is not known.
  Source converts_from = Source::nothing;
  bool is_copyable = true;
};

std::span<const HostClass> host_classes();

/// Rewrites the parts of a declaration that name what only a host has, so that it still takes part
/// in lookup, overloading and layout. The types are those of kernel_sources/std/stand_ins.cuh: each
/// either acts as the real one does, or fails the compile where that would matter.
class StandIns {
 public:
  /// Gives the same number for the same text. An error about a stand-in shows its number.
  using Numbering = std::function<std::size_t(const std::string&)>;

  /// `absent` has the names that are known to be missing or refused.
  StandIns(const Preprocessed& code, const DeclarationIndex& index, const Words& absent,
           Numbering number)
      : code_(code),
        outline_(code.outline),
        index_(index),
        absent_(absent),
        number_(std::move(number)) {}

  /// Each gives nothing if it cannot be done. `fault` is the token with the error.
  std::vector<Patch> for_heading(const Declaration& function, bool whole) const;
  std::vector<Patch> for_member(const Declaration& member, std::size_t fault) const;
  std::vector<Patch> for_statement(const Declaration& function, std::size_t fault) const;

  /// Whether a specialization is for a class that no device code can name.
  bool specializes_for_host_class(const Declaration& specialization) const;

 private:
  struct Type {
    std::string_view name;
    std::optional<HostClass> known{};
  };

  std::optional<Type> host_type_in(TokenRange range, int depth = 0) const;
  std::string parameter(const Declaration& function, TokenRange range,
                        const std::optional<Type>& type) const;
  std::vector<Patch> for_data_member(const Declaration& member, std::size_t fault) const;
  TokenRange without_specifiers(TokenRange range) const;
  std::string named(const char* kind, std::string_view key, std::string_view more = {}) const;

  const Preprocessed& code_;
  const Outline& outline_;
  const DeclarationIndex& index_;
  const Words& absent_;
  Numbering number_;
};

/// A declaration after which every lookup of `name` is ambiguous.
std::string tombstone(std::string_view name, std::size_t number);
/// A statement that does not link.
std::string missing_code(std::size_t number);
/// The number of the stand-in that the text of an error or a symbol is about.
std::optional<std::size_t> stand_in_number(std::string_view text);

}  // namespace cukiln::detail
