#pragma once

#include <functional>
#include <string>

namespace cukiln::detail {

/// Replaces a file's content by what `change` makes of it. A missing file counts as empty. Threads
/// and processes take turns, so no change is lost, and readers need no lock. Throws `file-error`.
void update_file(const std::string& path,
                 const std::function<std::string(const std::string&)>& change);

}  // namespace cukiln::detail
