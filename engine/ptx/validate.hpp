#pragma once

#include <optional>

#include "ptx/module.hpp"
#include "toolkit/architecture.hpp"

namespace cukiln::detail::ptx {

/// Throws unless the assembler of CUDA release `toolkit` reads the module's .version and address
/// size, and can build its .target for `target`.
void validate_header(const Module& module, Architecture target, Version toolkit);

/// A copy with '?' for each byte outside ASCII. The assembler refuses those even in comments, and
/// in a module that parsed they are in comments and strings only.
std::string ascii_text(const Module& module);

}  // namespace cukiln::detail::ptx
