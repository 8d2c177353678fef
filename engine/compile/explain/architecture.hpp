#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compile/messages/tool_log.hpp"
#include "toolkit/toolkit.hpp"

/// Finds the architecture that code needs by trying others, so no list of features can go stale.
namespace cukiln::detail {

/// The first architecture after `target` on which `works`. With `every_one`, those with special
/// features are tried too, and then the older ones. Without, what works once must work ever after.
std::optional<Architecture> find_architecture(Architecture target, const ToolkitInfo& toolkit,
                                              bool every_one,
                                              const std::function<bool(Architecture)>& works);

/// The architecture on which the assembler no longer gives `error`, one of `errors`.
std::optional<Architecture> architecture_for_ptx(const std::string& ptx, const LogMessage& error,
                                                 const std::vector<LogMessage>& errors,
                                                 const Toolkit& toolkit);

/// The first version of PTX that knows an architecture.
std::optional<Version> first_ptx_for(Architecture target, const Toolkit& toolkit);

/// Makes an error an `architecture-mismatch` that names both sides.
void blame_architecture(Architecture needed, Architecture target, bool has_source,
                        Diagnostic& diagnostic);

}  // namespace cukiln::detail
