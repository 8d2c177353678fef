#pragma once

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "cukiln/export.h"

namespace cukiln::inline CUKILN_RELEASE {

enum class Severity { warning, error };

/// One problem: its cause, its place and its fix. docs/diagnostics.md describes each code.
struct Diagnostic {
  Severity severity = Severity::error;
  std::string code{};
  std::string message{};
  std::string file{};                ///< Empty if the problem is in no file.
  int line = 0;                      ///< From 1; 0 if unknown.
  int column = 0;                    ///< From 1, in characters; 0 if unknown.
  std::vector<std::string> notes{};  ///< One about another place begins with "file:line: ".
  std::string fix{};
  std::string source_line{};  ///< The text of `line`.
};

struct TextOptions {
  bool color = false;  ///< With ANSI escapes, for a terminal.
};

/// The diagnostic as a compiler would print it, ending in a newline.
CUKILN_API std::string to_text(const Diagnostic& diagnostic, const TextOptions& options = {});

/// What every cukiln function throws when it fails.
class CUKILN_API Error : public std::exception {
 public:
  explicit Error(Diagnostic diagnostic, std::string log = {});
  explicit Error(std::vector<Diagnostic> diagnostics, std::string log = {});

  /// All the diagnostics as text.
  const char* what() const noexcept override;
  /// Errors first, then warnings. Never empty.
  const std::vector<Diagnostic>& diagnostics() const noexcept;
  /// The code of the first diagnostic.
  const std::string& code() const noexcept;
  /// The unedited output of the compiler, linker or driver, if one of them spoke.
  const std::string& log() const noexcept;

 private:
  struct Content;
  std::shared_ptr<const Content> content_;  // Shared, so that copying an exception cannot throw.
};

}  // namespace cukiln::inline CUKILN_RELEASE
