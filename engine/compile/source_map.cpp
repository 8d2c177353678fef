#include "compile/source_map.hpp"

#include <algorithm>

#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

// Line information has absolute paths, also for names that are no files.
std::string map_key(const std::string& name) {
  return joined_path("/", absolute_path(name));
}

}  // namespace

void SourceMap::add(const std::string& reported_as, const Source& source) {
  sources_.insert_or_assign(map_key(reported_as), source);
}

Place SourceMap::place(const std::string& reported, int line, int column) const {
  if (const auto known = sources_.find(map_key(reported)); known != sources_.end()) {
    return place_in(known->second.name(), known->second.content(), line, column);
  }
  try {
    return place_in(reported, is_file(reported) ? read_file(reported) : "", line, column);
  } catch (const Error&) {  // The problem being reported matters more than its excerpt.
    return {reported, line, column};
  }
}

std::optional<Place> SourceMap::place(const std::vector<ptx::SourceLocation>& frames) const {
  for (const auto& frame : frames) {
    const bool in_toolkit = file_name_of(frame.file).starts_with("__nv_") ||
                            file_name_of(frame.file) == curand_unit_name ||
                            std::any_of(toolkit_directories_.begin(), toolkit_directories_.end(),
                                        [&frame](const std::string& directory) {
                                          return frame.file.starts_with(directory + "/");
                                        });
    if (!in_toolkit) return place(frame.file, frame.line, frame.column);
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
