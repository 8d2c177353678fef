#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "compile/messages/tool_log.hpp"
#include "image/origin.hpp"
#include "toolkit/toolkit.hpp"

/// From what the assembler or the linker said, in NVRTC, nvJitLink or the driver, to diagnostics.
namespace cukiln::detail {

Diagnostic explain_back_end(const LogMessage& message, const Origin& origin, Architecture target);

/// Errors first, without repeats. With a toolkit, other architectures are tried.
std::vector<Diagnostic> explain_back_end(std::vector<LogMessage> messages, const Origin& origin,
                                         Architecture target, const Toolkit* toolkit = nullptr);

}  // namespace cukiln::detail
