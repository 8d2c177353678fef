#include "image/source_map.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"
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

bool SourceMap::is_toolkit(const std::string& reported) const {
  const auto name = file_name_of(reported);
  return name.starts_with("__nv_") || name == curand_unit_name ||
         contains(reported, library_prefix) ||
         std::any_of(toolkit_directories_.begin(), toolkit_directories_.end(),
                     [&reported](const std::string& directory) {
                       return reported.starts_with(directory + "/");
                     });
}

Place SourceMap::place(const std::string& reported, int line, int column) const {
  Place place{reported, line, column};
  if (const auto known = sources_.find(map_key(reported)); known != sources_.end()) {
    place = place_in(known->second.name(), known->second.content(), line, column);
  } else if (is_file(reported)) {
    try {
      place = place_in(reported, read_file(reported), line, column);
    } catch (const Error&) {  // The problem being reported matters more than its excerpt.
      return place;
    }
  }
  const auto before = std::string_view(place.source_line).substr(0, std::max(column - 1, 0));
  place.column -=
      static_cast<int>(std::count_if(before.begin(), before.end(), continues_character));
  return place;
}

std::optional<Place> SourceMap::place(const std::vector<ptx::SourceLocation>& frames) const {
  for (const auto& frame : frames) {
    if (!is_toolkit(frame.file)) return place(frame.file, frame.line, frame.column);
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
