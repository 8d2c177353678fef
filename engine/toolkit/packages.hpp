#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

/// How to install the part of CUDA `major` that has this library or header, if it is one of CUDA's.
std::optional<std::string> how_to_install(std::string_view file, int major);

/// Whether a header belongs to a package of CUDA that has no files in these directories.
bool is_in_absent_package(std::string_view header, const std::vector<std::string>& directories);

}  // namespace cukiln::detail
