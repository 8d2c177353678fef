#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "compile/adapt/adapter.hpp"
#include "compile/request/tool_options.hpp"
#include "compile/tools/nvrtc.hpp"

namespace cukiln::detail {

/// Compiles the same program again, with other settings or with a stray character at a spot.
using Recompile = std::function<NvrtcOutput(const CodeSettings&, std::optional<Spot>)>;

/// The errors and warnings of one run of NVRTC. If it failed, there is an error among them.
std::vector<Diagnostic> explain_nvrtc(const NvrtcOutput& output, const Adapter& adapter,
                                      const CodeSettings& settings, const Toolkit& toolkit,
                                      const Recompile& recompile);

}  // namespace cukiln::detail
