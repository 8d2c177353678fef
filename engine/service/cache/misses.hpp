#pragma once

#include <string>

#include "compile/request/request.hpp"

/// Telling why a request was compiled, from what the cache holds afterwards.
namespace cukiln::detail {

/// `nvrtc` is the one that would be chosen, and `settings` a digest of the ToolSettings.
RequestSummary summary_of(const BuildRequest& request, const std::string& nvrtc,
                          std::string settings);

}  // namespace cukiln::detail
