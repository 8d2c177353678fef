#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "cukiln/source.hpp"
#include "diagnostics/report.hpp"
#include "ptx/line_table.hpp"

namespace cukiln::detail {

/// The source that cukiln writes to link cuRAND.
inline constexpr auto curand_unit_name = "cukiln_curand.cu";

/// How the names of cukiln's own parts of the standard library begin.
inline constexpr std::string_view library_prefix = "__std/";

/// Leads from the file names that the tools report to the user's names and text.
class SourceMap {
 public:
  SourceMap() = default;
  explicit SourceMap(std::vector<std::string> toolkit_directories)
      : toolkit_directories_(std::move(toolkit_directories)) {}

  void add(const std::string& reported_as, const Source& source);

  const std::vector<std::string>& toolkit_directories() const { return toolkit_directories_; }
  /// By their absolute paths, as reported.
  const std::map<std::string, Source>& files() const { return sources_; }

  /// Whether a file is NVIDIA's or cukiln's, and so not the user's.
  bool is_toolkit(const std::string& reported) const;

  /// A file that was not added is read from disk. `column` counts bytes, as the tools do.
  Place place(const std::string& reported, int line, int column) const;
  /// The innermost frame that is in the user's code and not in the toolkit's.
  std::optional<Place> place(const std::vector<ptx::SourceLocation>& frames) const;

  auto fields() { return std::tie(toolkit_directories_, sources_); }

 private:
  std::vector<std::string> toolkit_directories_;
  std::map<std::string, Source> sources_;
};

}  // namespace cukiln::detail
