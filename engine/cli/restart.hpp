#pragma once

#include <cstdio>
#include <string>
#include <vector>

namespace cukiln::cli {

/// Runs the command anew in this process, as only the end of a program stops a GPU's kernel or
/// clears its fault. `out` becomes its standard output.
[[noreturn]] void restart_with(std::vector<std::string> words, std::FILE* out);
/// Collects the workers from before a restart.
void reap_earlier_workers();

}  // namespace cukiln::cli
