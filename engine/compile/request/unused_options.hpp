#pragma once

#include "cukiln/options.hpp"

namespace cukiln::detail {

/// The tools that some input still has to pass through, if NVRTC is not among them.
enum class ToolsLeft { none, linker, assembler, optimizer };

/// Throws `invalid-option` for an option that could have no effect. `what` is "a bundle" or the
/// like.
void refuse_unused_options(const Source& source, const Options& options, ToolsLeft tools,
                           std::string_view what);

}  // namespace cukiln::detail
