#include "compile/explain/kernel_calls.hpp"

#include "compile/explain/back_end.hpp"

namespace cukiln::detail {
namespace {

/// The names that stand for kernels and for nothing else.
Words names_of_kernels(const Program& program) {
  Words kernels;
  Words others;
  for (const auto& file : program.files()) {
    for (const auto& macro : file.outline.macros) others.insert(macro.name);
    for (const auto& declaration : file.declarations) {
      (declaration.markers.kernel ? kernels : others)
          .insert(declaration.names.begin(), declaration.names.end());
    }
  }
  for (const auto name : others) kernels.erase(name);
  return kernels;
}

/// The first statement in a function that calls each kernel. A name that the function has used in
/// another way before may be a parameter or a local variable.
std::vector<std::string_view> kernels_called_by(const Declaration& function, const Outline& outline,
                                                const Words& kernels) {
  const auto& code = outline.code;
  std::vector<std::string_view> calls;
  Words seen;
  for (auto i = function.first + 1; i + 1 < function.end; ++i) {
    if (kernels.contains(code[i].text) && seen.insert(code[i].text).second &&
        code[i + 1].text == "(" && is_listed(code[i - 1].text, "; { } ) else") &&
        i > function.body && !outline.conditional[i])
      calls.push_back(code[i].text);
  }
  return calls;
}

}  // namespace

std::vector<Diagnostic> explain_kernel_calls(const Program& program) {
  const auto kernels = names_of_kernels(program);
  std::vector<Diagnostic> warnings;
  for (std::size_t index = 0; index < program.files().size(); ++index) {
    const auto& file = program.files()[index];
    for (const auto& function : file.declarations) {
      if (!function.body || !function.markers.for_device()) continue;
      for (const auto name : kernels_called_by(function, file.outline, kernels)) {
        if (warnings.size() == max_diagnostics) return warnings;
        warnings.push_back(
            at(program.place({index, file.offset_of(name)}),
               {.severity = Severity::warning,
                .code = code::compile_warning,
                .message = fmt::format("the kernel '{}' is called without a launch, so it runs in "
                                       "the calling thread alone; nvcc refuses this",
                                       name),
                .fix = "launch it with <<<grid, block>>>, or make it a __device__ function"}));
      }
    }
  }
  return warnings;
}

std::optional<Diagnostic> explain_launch_of_function(const Program& program) {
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
