#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail::ptx {

struct SourceLocation {
  std::string file;
  int line = 0;
  int column = 0;
};

/// Leads from lines of generated PTX back to the source, by the .file and .loc directives. It reads
/// lines, not syntax, because it is needed most when inline assembly has broken the syntax.
class LineTable {
 public:
  explicit LineTable(std::string_view text);

  /// The source of a line, then each call that it was inlined at, outwards. The heading of a
  /// function gives the function's own line. Empty without line information.
  std::vector<SourceLocation> at(int ptx_line) const;

 private:
  struct Entry {
    int ptx_line;
    int file;
    int line;
    int column;
    int inlined_at;  // An earlier entry, or -1.
  };

  std::map<int, std::string> files_;
  std::vector<Entry> entries_;
};

}  // namespace cukiln::detail::ptx
