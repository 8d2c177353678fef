#pragma once

#include <vector>

#include "compile/build/context.hpp"
#include "compile/build/unit.hpp"
#include "compile/request/tool_options.hpp"

namespace cukiln::detail {

/// Moves to `units` the members of archives that they need, as a host's linker does, and finds the
/// symbols of what came as LTO-IR alone. Without `settings.lto`, that IR is turned into PTX.
void resolve_libraries(std::vector<Unit>& units, std::vector<Unit> members, const Options& options,
                       const CodeSettings& settings, const BuildContext& context);

}  // namespace cukiln::detail
