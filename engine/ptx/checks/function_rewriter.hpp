#pragma once

#include <cstddef>

#include "ptx/checks/edits.hpp"
#include "ptx/checks/whole_program.hpp"

namespace cukiln::detail::ptx {

/// Makes a function's body check its accesses. A kernel's context holds the bounds of at most
/// `most_words` pointers, which the result lists.
Twin check_body(const Function& function, std::size_t most_words, WholeProgram& program,
                Edits& edits);

/// For an unchecked kernel, whose callees need a context all the same.
void pass_empty_contexts(const Function& kernel, WholeProgram& program, Edits& edits);

}  // namespace cukiln::detail::ptx
