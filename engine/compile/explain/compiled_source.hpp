#pragma once

#include <vector>

#include "compile/adapt/adapter.hpp"
#include "compile/request/tool_options.hpp"

namespace cukiln::detail {

/// What NVRTC has not said of a source that it took: what is left out, and what would mean
/// something else than under nvcc. There may be errors among them.
std::vector<Diagnostic> explain_compiled_source(const Adapter& adapter, const Options& options,
                                                const CodeSettings& settings,
                                                const DeviceFacts& facts);

/// For a source that has given no kernel.
std::vector<Diagnostic> explain_missing_instances(
    const Adapter& adapter, const std::map<std::string, std::string>& refusals);

}  // namespace cukiln::detail
