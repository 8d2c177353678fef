#pragma once

#include <vector>

#include "compile/adapt/adapter.hpp"

/// Refusals of code that compiles, and would mean something else with the host's headers. Both need
/// preprocessed code.
namespace cukiln::detail {

std::vector<Diagnostic> explain_host_macros(const Adapter& adapter, const Options& options);
std::vector<Diagnostic> explain_shared_classes(const Adapter& adapter);

}  // namespace cukiln::detail
