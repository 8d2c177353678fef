#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compile/scan/tokens.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {

/// The most brackets that may be open at once. NVRTC's stack overflows at a few thousand.
inline constexpr std::size_t max_source_nesting = 1024;

struct TokenRange {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// What the tokens of CUDA source show. Before preprocessing these are guesses, which decide only
/// how much work is done. All views point into the source.
struct Outline {
  struct Include {
    std::string name;
    bool quoted = false;
    std::size_t offset = 0;  ///< Of the opening quote or bracket.
    bool in_c_linkage = false;
  };
  struct Macro {
    std::string_view name;
    std::vector<SourceToken> rest;  ///< The parameters and the replacement.
  };

  std::vector<Include> includes;
  std::vector<Macro> macros;
  bool has_include = false;  ///< Also if its name is computed.
  bool computes_include = false;
  bool renumbers_lines = false;

  /// Without directives, `#if 0` groups, and branches that repeat another's unpaired brackets.
  std::vector<SourceToken> code;
  /// For each token of `code`, whether it is in an #if other than an include guard.
  std::vector<bool> conditional;
  /// For each bracket in `code`, the index of its partner. Empty unless all have one.
  std::vector<std::size_t> partners;
  std::string_view unclosed_brace;  ///< The likeliest, if a '}' is missing.
  std::string_view too_deep;        ///< The bracket that passes `max_source_nesting`.

  Words words;      ///< In code and in directives.
  Words tested;     ///< The words of #if and its like.
  Words std_names;  ///< Those that follow "std::".
  bool opens_std = false;
  std::vector<std::string_view> foreign;  ///< Characters beyond ASCII, in code and in macros.
  std::vector<std::string_view> attribute_tests;     ///< no_unique_address in __has_cpp_attribute.
  std::vector<std::string_view> lambda_annotations;  ///< __device__ and __host__, after captures.

  std::set<std::string> kernels;     ///< Defined once, outside any #if; with their namespaces.
  std::set<std::string> overloaded;  ///< Defined more than once, outside any #if.
  std::set<std::string> templates;
  std::set<std::string> namespaces;  ///< Each as "outer::inner::".

  /// Empty outside the code. The others need brackets that pair.
  std::string_view at(std::size_t i) const { return i < code.size() ? code[i].text : ""; }
  /// The '>' for the '<' at `open`, unless that is an operator.
  std::optional<std::size_t> closing_angle(std::size_t open) const;
  /// The token after the brackets that open at `i`; else the next one.
  std::size_t after_brackets(std::size_t i) const {
    return (code[i].opens() ? partners[i] : i) + 1;
  }
  /// The token after the brackets or template arguments that open at `i`; else the next one.
  std::size_t after_group(std::size_t i) const;
  /// The first token from `i` on that is no part of an attribute.
  std::size_t after_attributes(std::size_t i) const;
  /// The ranges between the commas of a list, from after `open` to before `close`.
  std::vector<TokenRange> split(std::size_t open, std::size_t close) const;
  /// One line, with a space where the source has any.
  std::string text_of(TokenRange range) const;
  /// The keyword of the type whose body opens at `brace`, unless that is another kind of block.
  std::optional<std::size_t> type_keyword_before(std::size_t brace) const;
};

Outline outline_of(std::string_view source);

}  // namespace cukiln::detail
