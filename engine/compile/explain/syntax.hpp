#pragma once

#include <optional>

#include "compile/adapt/source_files.hpp"

/// Mistakes that the compiler notices only later than they are made, or words obscurely.
namespace cukiln::detail {

/// An error at `spot` in its true words and at its true place, if the tokens there show them.
std::optional<Diagnostic> explain_syntax(const LogMessage& error, const SourceFiles& program,
                                         Spot spot);

/// Whether a compile as C++20 is worth its time, to see if it ends the error.
bool suggests_cpp20(const LogMessage& error, const SourceFiles& program);

/// For a program in which the compiler ran out of source with a block still open.
std::optional<Diagnostic> explain_unclosed_brace(const SourceFiles& program);

}  // namespace cukiln::detail
