#pragma once

#include <map>
#include <string>
#include <string_view>

#include "diagnostics/text.hpp"

/// An index of kernel_sources/std/, where each macro and each typedef stands on a line of its own.
namespace cukiln::detail {

struct LibraryDefinition {
  std::string_view line;
  std::string_view part;
  bool unasked = false;  ///< nvcc has it without an #include.
};

struct LibraryParts {
  std::map<std::string_view, std::string_view> texts;         ///< By part.
  std::map<std::string_view, LibraryDefinition> definitions;  ///< By global name.
  std::map<std::string_view, std::string_view> std_names;     ///< The part that mentions each.

  /// The part that has std::`name`, or nothing.
  std::string_view part_of_std(std::string_view name) const;
};

const LibraryParts& library_parts();

/// The name that a line defines by #define, typedef or using; or nothing.
std::string_view name_defined_by(std::string_view line);

/// "__std/stdint": what NVRTC calls a part.
std::string path_of_part(std::string_view part);
/// The line that includes a part, or a header of the toolkit.
std::string include_of(std::string_view part);

}  // namespace cukiln::detail
