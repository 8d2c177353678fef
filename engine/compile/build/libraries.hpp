#pragma once

#include <vector>

#include "compile/build/context.hpp"
#include "compile/build/unit.hpp"
#include "compile/request/tool_options.hpp"

namespace cukiln::detail {

/// Moves to `units` the members of archives that they need, as a host's linker does, and finds the
/// symbols of what came as LTO-IR alone.
void resolve_libraries(std::vector<Unit>& units, std::vector<Unit> members, const Options& options,
                       const CodeSettings& settings, const BuildContext& context);

/// Replaces all units of LTO-IR by one of PTX, for the emulator and for checks.
void lower_lto_units(std::vector<Unit>& units, const Options& options, const CodeSettings& settings,
                     const BuildContext& context);

}  // namespace cukiln::detail
