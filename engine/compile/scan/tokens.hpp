#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "diagnostics/text.hpp"

namespace cukiln::detail {

/// A piece of CUDA source that has not been preprocessed. It points into that source.
struct SourceToken {
  enum class Kind {
    word,
    number,
    literal,
    mark,       ///< One character, or "::", "->" or "<<<".
    foreign,    ///< One character that is not ASCII.
    directive,  ///< From the '#' to the end of its last line.
  };

  Kind kind = Kind::mark;
  std::string_view text{};

  bool is_word() const { return kind == Kind::word; }
  bool opens() const { return text == "(" || text == "[" || text == "{"; }
  bool closes() const { return text == ")" || text == "]" || text == "}"; }
};

/// Everything but comments and space. Any bytes are taken.
std::vector<SourceToken> tokenize(std::string_view text);
/// The same, where only their presence matters.
Words tokens_in(std::string_view text);
/// The tokens of a directive, from the word after its '#'.
std::vector<SourceToken> tokens_of_directive(std::string_view directive);

/// Where `part`, which is a view into `text`, begins.
inline std::size_t offset_in(std::string_view text, std::string_view part) {
  return static_cast<std::size_t>(part.data() - text.data());
}

/// The word that starts at `offset`, or nothing.
std::string_view word_at(std::string_view text, std::size_t offset);
/// Whether a word has no small letter, as is the custom for macros.
bool is_shouted(std::string_view word);
bool is_keyword(std::string_view word);
/// Whether a word of a declaration is neither its type nor its name: `static`, `__device__`.
bool is_specifier(std::string_view word);
/// nvcc takes letters beyond ASCII in names. NVRTC takes them only as escapes.
bool is_foreign_letter(std::string_view character);

}  // namespace cukiln::detail
