#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/adapt/adapter.hpp"

namespace cukiln::detail {

/// Looks through the toolkit's headers that a program includes. It follows every #include, live or
/// not, as NVRTC does not tell which ones it took.
class IncludeSearch {
 public:
  explicit IncludeSearch(const Adapter& adapter) : adapter_(adapter), program_(adapter.program()) {}

  struct Inclusion {
    Spot spot;
    const Outline::Include* include;
  };
  /// The user's #include that leads to a file of the toolkit; failing that, the first of any.
  std::optional<Inclusion> inclusion_of(const std::string& path);

  struct Spelling {
    bool is_known = false;  ///< A header has this very word.
    std::string nearest{};  ///< What may have been meant, here or in the program.
  };
  /// Words in `wrong` are not suggested.
  Spelling look_up(std::string_view name, const Words& wrong);

  /// The usual header that has this name, if the program does not include it.
  std::string header_with(std::string_view name);
  /// The header in an #include of the user's through which a word is a macro; or nothing.
  std::string header_that_defines(std::string_view macro);

 private:
  const std::string& text_of(const std::string& path);
  /// Adds the header and all that it includes to `seen`.
  void walk(std::string_view header, std::set<std::string>& seen);

  const Adapter& adapter_;
  const SourceFiles& program_;
  std::map<std::string, std::string> texts_;
  std::optional<Words> vocabulary_;
};

}  // namespace cukiln::detail
