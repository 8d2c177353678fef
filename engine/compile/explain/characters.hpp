#pragma once

#include <optional>

#include "compile/adapt/source_files.hpp"

namespace cukiln::detail {

/// The real cause of an error at `spot`, if its line holds something that is not code: a curly
/// quote, an HTML entity, a Markdown fence.
std::optional<Diagnostic> explain_pasted_text(const LogMessage& error, const SourceFiles& program,
                                              Spot spot);

}  // namespace cukiln::detail
