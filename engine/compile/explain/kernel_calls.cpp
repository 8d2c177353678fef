#include "compile/explain/kernel_calls.hpp"

#include "compile/adapt/unchecked.hpp"

namespace cukiln::detail {

std::vector<Diagnostic> explain_kernel_calls(const SourceFiles& program, const Preprocessed& code) {
  std::vector<Diagnostic> errors;
  for (const auto call : plain_kernel_calls(code.outline, code.declarations)) {
    if (errors.size() == max_diagnostics) break;
    errors.push_back(
        at(program.place(code.spot_of(call)),
           {.code = code::compile_error,
            .message =
                fmt::format("the kernel '{}' is called without a launch", code.outline.at(call)),
            .fix = "launch it with <<<grid, block>>>, or make it a __device__ function"}));
  }
  return errors;
}

std::vector<Diagnostic> explain_shared_pointers(const SourceFiles& program,
                                                const Preprocessed& code) {
  std::vector<Diagnostic> errors;
  for (const auto token : extern_shared_pointers(code.outline)) {
    if (errors.size() == max_diagnostics) break;
    const auto name = code.outline.at(token);
    errors.push_back(
        at(program.place(code.spot_of(token)),
           {.code = code::compile_error,
            .message = fmt::format(
                "'{}' is a pointer that nothing sets, and not the dynamic shared memory", name),
            .fix = fmt::format("declare it as an array: write {0}[] for *{0}", name)}));
  }
  return errors;
}

std::optional<Diagnostic> explain_launch_of_function(const SourceFiles& program) {
  Words functions;
  for (const auto& file : program.files()) {
    for (const auto& declaration : file.declarations) {
      if (declaration.kind == Declaration::Kind::function && !declaration.markers.kernel)
        functions.insert(declaration.names.begin(), declaration.names.end());
    }
  }
  for (std::size_t index = 0; index < program.files().size(); ++index) {
    const auto& file = program.files()[index];
    const auto& code = file.outline.code;
    std::string_view callee;  // The last word outside template arguments.
    for (std::size_t i = 0, depth = 0; i < code.size(); ++i) {
      const auto text = code[i].text;
      if (text == "<<<" && functions.contains(callee)) {
        return at(program.place({index, file.offset_of(callee)}),
                  {.code = code::compile_error,
                   .message = fmt::format("'{}' is launched, but is not a kernel", callee),
                   .fix = "declare it __global__, or call it without <<<...>>>"});
      }
      if (text == "<") ++depth;
      if (text == ">" && depth > 0) --depth;
      if (is_listed(text, "; { } )")) depth = 0;
      if (depth == 0 && code[i].is_word()) callee = text;
    }
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
