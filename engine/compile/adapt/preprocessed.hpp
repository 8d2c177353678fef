#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compile/adapt/source_files.hpp"
#include "compile/scan/declarations.hpp"

namespace cukiln::detail {

/// The user's code as NVRTC's preprocessor gives it. The toolkit's headers stay #include lines.
/// It points into its own text, so it does not move.
struct Preprocessed {
  /// One reading of a file. A header without a guard may give other code each time.
  struct Inclusion {
    std::size_t file = 0;
    std::size_t earlier = 0;  ///< How many readings of the same file come before.
  };

  /// Where a token stands in its file. One that a macro made has the place of that macro.
  struct TokenOrigin {
    std::size_t inclusion = 0;
    int line = 0;
    int column = 1;
    std::size_t offset = 0;
    std::size_t renamed = 0;  ///< In a file with #line, an index of `line_names`.
    bool is_joined = false;   ///< No space comes before it.
  };

  /// What the compile needs besides the code.
  struct Directive {
    enum class Kind { definition, library, pragma, inline_pragma, other, inclusion };

    Kind kind = Kind::other;
    std::size_t inclusion = 0;
    int line = 0;            ///< 0 if any line will do.
    std::size_t before = 0;  ///< The token that follows.
    std::string text{};
    std::size_t included = 0;  ///< For Kind::inclusion.
  };

  Preprocessed() = default;
  Preprocessed(const Preprocessed&) = delete;
  Preprocessed& operator=(const Preprocessed&) = delete;
  ~Preprocessed() = default;

  Spot spot_of(std::size_t token) const {
    return {inclusions[origins[token].inclusion].file, origins[token].offset};
  }

  std::string text;
  Outline outline;
  std::vector<Declaration> declarations;
  std::vector<TokenOrigin> origins;  ///< For each token of the outline's code.
  std::vector<Directive> directives;
  std::vector<Inclusion> inclusions;
  std::vector<std::string> line_names{""};
  /// The words that follow '.', "->" or "::" in the toolkit's headers, whose templates may look for
  /// them in the user's classes.
  std::set<std::string, std::less<>> library_members;
};

}  // namespace cukiln::detail
