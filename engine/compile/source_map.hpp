#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cukiln/source.hpp"
#include "diagnostics/report.hpp"
#include "ptx/line_table.hpp"

namespace cukiln::detail {

/// The source that cukiln writes to link cuRAND.
inline constexpr auto curand_unit_name = "cukiln_curand.cu";

/// Leads from the file names that the tools report to the user's names and text.
class SourceMap {
 public:
  SourceMap() = default;
  explicit SourceMap(std::vector<std::string> toolkit_directories)
      : toolkit_directories_(std::move(toolkit_directories)) {}

  void add(const std::string& reported_as, const Source& source);

  /// A file that was not added is read from disk.
  Place place(const std::string& reported, int line, int column) const;
  /// The innermost frame that is in the user's code and not in the toolkit's.
  std::optional<Place> place(const std::vector<ptx::SourceLocation>& frames) const;

 private:
  std::vector<std::string> toolkit_directories_;
  std::map<std::string, Source> sources_;
};

}  // namespace cukiln::detail
