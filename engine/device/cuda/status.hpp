#pragma once

#include <string_view>

#include "cukiln/diagnostic.hpp"
#include "device/cuda/api.hpp"

namespace cukiln::detail::cuda {

/// A driver error as a diagnostic, with whatever the driver logged about it. `doing` completes
/// "while ...". A code of `kernel-fault` means that the context is lost.
Diagnostic explain_status(const Api& api, Status status, std::string_view doing);

}  // namespace cukiln::detail::cuda
