#pragma once

#include <optional>
#include <vector>

#include "compile/adapt/source_files.hpp"
#include "compile/request/device_facts.hpp"

namespace cukiln::detail {

/// A header that defines the facts which the program may read, if there are any. They become its
/// dependencies, so that a program which reads none is the same on every GPU of an architecture.
std::optional<NamedText> device_header(const SourceFiles& program, const Options& options,
                                       const DeviceFacts& facts, Dependencies& dependencies);

/// For a named target: warnings of each #if that takes a fact for 0, as it is not defined.
std::vector<Diagnostic> explain_missing_facts(const SourceFiles& program);

/// What to do about a fact that is not defined.
std::string fix_for_missing_fact(std::string_view macro);

}  // namespace cukiln::detail
