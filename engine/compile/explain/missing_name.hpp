#pragma once

#include "compile/explain/include_search.hpp"
#include "compile/messages/missing_names.hpp"

namespace cukiln::detail {

/// Says why a name is undefined and what to write instead. `wrong` is all the names that are.
void explain_missing_name(const MissingName& missing, const Words& wrong, const Program& program,
                          HeaderSurvey& survey, Diagnostic& diagnostic);

/// Whether CUDA once had this name, and has removed it.
bool was_removed(std::string_view name);

}  // namespace cukiln::detail
