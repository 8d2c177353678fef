#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/adapt/source_files.hpp"

namespace cukiln::detail {

/// The path of a header in the first of `directories` that has it.
std::optional<std::string> find_in(const std::vector<std::string>& directories,
                                   std::string_view name);

/// A header with each line edited, which diagnostics still know by its path.
std::string edited_file(const std::string& path,
                        const std::function<std::string(std::string_view)>& edit);

/// Stand-ins for those of the toolkit's headers that NVRTC cannot take as they are. <cuda.h> is
/// whole only with `driver_api`, as it takes as long as a trivial compile.
std::vector<NamedText> adapted_toolkit_headers(const SourceFiles& program, bool driver_api);

/// NVRTC prefers a header in memory to the file beside the one that includes it. Where an old
/// libcu++ would so get one of `texts` for its own file, this makes that bring in the file too.
void unshadow_libcudacxx(const SourceFiles& program, std::vector<NamedText>& texts);

}  // namespace cukiln::detail
