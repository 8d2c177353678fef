#pragma once

#include "compile/explain/include_search.hpp"
#include "compile/messages/subjects.hpp"

namespace cukiln::detail {

/// Says why a name is undefined and what to write instead. `wrong` is all the names that are.
void explain_missing_name(const MissingName& missing, const Words& wrong,
                          const SourceFiles& program, IncludeSearch& includes,
                          Diagnostic& diagnostic);

/// Whether CUDA once had this name, and has removed it.
bool was_removed(std::string_view name);

}  // namespace cukiln::detail
