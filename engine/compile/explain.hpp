#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "compile/origin.hpp"
#include "compile/tool_log.hpp"
#include "cukiln/options.hpp"
#include "toolkit/toolkit.hpp"

/// From what a tool said to a diagnostic with a code, a place and a fix.
namespace cukiln::detail {

/// No more than this many diagnostics come from one step; the log has the rest.
inline constexpr std::size_t max_diagnostics = 50;

/// The header in "cannot open source file ...", or nothing.
std::string missing_header_of(const LogMessage& message);

Diagnostic explain_front_end(const LogMessage& message, const SourceMap& sources,
                             const Options& options, const Toolkit& toolkit);

/// For the assembler and the linker, in NVRTC, nvJitLink or the driver.
Diagnostic explain_back_end(const LogMessage& message, const Origin& origin, Architecture target);

/// Errors first and no repeats, cut to `max_diagnostics`.
std::vector<LogMessage> most_telling(std::vector<LogMessage> messages);

/// `explain_back_end` for a whole log.
std::vector<Diagnostic> explain_back_end_log(std::string_view log, const Origin& origin,
                                             Architecture target);

}  // namespace cukiln::detail
