#include "compile/explain/library_limits.hpp"

#include "compile/adapt/host_macros.hpp"
#include "compile/adapt/shared_classes.hpp"

namespace cukiln::detail {

std::vector<Diagnostic> explain_host_macros(const Adapter& adapter, const Options& options) {
  std::vector<Diagnostic> errors;
  const auto& program = adapter.program();
  for (const auto& [spot, macro, header] :
       host_macro_tests(program, *adapter.code(), adapter.edits(), options)) {
    if (errors.size() == max_diagnostics) break;
    errors.push_back(
        at(program.place(spot),
           {.code = code::compile_error,
            .message = fmt::format("device code depends on '{}', which the host's <{}> may define, "
                                   "and that header is empty here",
                                   macro, header),
            .fix = fmt::format("give its value (Options::defines, or -D {0}=VALUE), or write "
                               "#undef {0} if the header has none",
                               macro)}));
  }
  return errors;
}

std::vector<Diagnostic> explain_shared_classes(const Adapter& adapter) {
  std::vector<Diagnostic> errors;
  const auto& code = *adapter.code();
  for (const auto token : classes_told_apart(code, adapter.edits())) {
    if (errors.size() == max_diagnostics) break;
    errors.push_back(at(
        adapter.program().place(code.spot_of(token)),
        {.code = code::compile_error,
         .message = fmt::format("std::{0} and cuda::std::{0} are one type here, and an overload, "
                                "a specialization or a trait could tell them apart under nvcc",
                                code.outline.at(token)),
         .fix = fmt::format("write cuda::std::{} for both", code.outline.at(token))}));
  }
  return errors;
}

}  // namespace cukiln::detail
