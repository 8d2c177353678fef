#pragma once

#include <string>
#include <vector>

#include "compile/adapt/source_files.hpp"
#include "compile/tools/nvrtc.hpp"

namespace cukiln::detail {

/// <curand_kernel.h> without what makes it slow to compile, and with the same result.
///
/// It includes libcu++ for two traits, though it has its own for C++03. And its skip-ahead tables
/// pass through every stage as text. So NVRTC sees only a marker at the start of each table, and
/// the numbers are put into its output afterwards.
class CurandHeaders {
 public:
  /// It has nothing to do unless the program includes the toolkit's header.
  explicit CurandHeaders(const SourceFiles& program);

  /// Without `with_markers`, the tables stay as they are.
  void add_to(std::vector<NamedText>& texts, bool with_markers) const;
  /// Returns false if the output is not as expected. It must be made again, and gets no markers
  /// then.
  bool fill_tables(NvrtcOutput& output, bool relocatable);

 private:
  struct Table {
    std::string name;
    std::string marker;
    std::string bytes{};
  };

  bool mark_tables(const std::string& path);
  static bool fill(const Table& table, NvrtcOutput& output, bool relocatable);
  void give_up_markers();

  std::vector<NamedText> main_header_;
  std::vector<NamedText> table_headers_;
  std::vector<Table> tables_;
};

}  // namespace cukiln::detail
