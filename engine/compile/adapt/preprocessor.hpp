#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compile/adapt/preprocessed.hpp"

namespace cukiln::detail {

/// Whether a macro is one that nvcc or its host compiler defines, and NVRTC does not.
bool is_host_compiler_macro(std::string_view word);

/// Prepares a program for NVRTC's preprocessor, and reads what that gives.
///
/// The preprocessor drops the directives that the compile still needs, and does not tell which were
/// in effect. So each of those is replaced by the #include of a header that holds it, with a
/// #pragma around it that does come through.
class Preprocessor {
 public:
  explicit Preprocessor(SourceFiles& program) : program_(program) {}

  /// The source, its headers, and last a header to be included before any of them.
  std::vector<NamedText> marked_texts();
  /// Null if brackets do not pair, for the compiler to explain.
  std::unique_ptr<Preprocessed> read(std::string_view output) const;

 private:
  /// The directives in one of the added headers.
  struct Wrapped {
    std::vector<Preprocessed::Directive> directives{};
    bool is_computed = false;
  };

  std::string mark_file(std::size_t index, std::vector<NamedText>& wrappers);
  class Reader;

  SourceFiles& program_;
  std::vector<Wrapped> wrapped_;
};

}  // namespace cukiln::detail
