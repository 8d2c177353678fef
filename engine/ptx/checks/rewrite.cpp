#include "ptx/checks/rewrite.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"
#include "ptx/checks/function_rewriter.hpp"
#include "ptx/checks/layout.hpp"

namespace cukiln::detail::ptx {
namespace {

constexpr std::size_t most_pointer_words = 128;

/// The bytes that are left for a kernel's parameters.
std::int64_t room_for_parameters(const Function& kernel, const Header& header) {
  const bool is_large = header.version >= Version{8, 1} && header.target.number >= 70;
  std::uint64_t used = 0;
  for (const auto& parameter : kernel.parameters) {
    const auto alignment =
        std::max({parameter.alignment, size_of_type(parameter.type), std::uint64_t{1}});
    used = (used + alignment - 1) / alignment * alignment + parameter.size();
  }
  return (is_large ? 32'760 : 4096) - static_cast<std::int64_t>((used + 7) / 8 * 8);
}

/// So that the checks' registers do not make a block too large that fits without them.
void limit_registers(const Function& kernel, const std::map<std::string, int>& most_registers,
                     Edits& edits) {
  const auto limit = most_registers.find(std::string(kernel.name));
  const bool has_limit =
      std::any_of(kernel.directives.begin(), kernel.directives.end(), [](const auto& directive) {
        return is_listed(directive.name, ".maxnreg .maxntid .reqntid");
      });
  if (!has_limit && limit != most_registers.end())
    edits.before(kernel.body_text, fmt::format(".maxnreg {}\n", limit->second));
}

std::string rewrite_unit(const Module& unit, const std::map<std::string, int>& most_registers,
                         WholeProgram& program, CheckedCode& code) {
  program.enter(unit);
  Edits edits;
  for (const auto& function : unit.functions) {
    if (!function.is_kernel) {
      if (const auto callee = program.callees().find(function.name);
          callee != program.callees().end())
        add_context(edits, function, callee->second.size());
      if (function.defined) check_body(function, 0, program, edits);
      continue;
    }
    if (!function.defined) continue;
    limit_registers(function, most_registers, edits);
    pass_empty_contexts(function, program, edits);

    const auto room = room_for_parameters(function, unit.header) - std::int64_t{sizeof(Context)};
    if (room < 0) {
      program.omit("a kernel with so many bytes of parameters", function.position);
      continue;
    }
    Edits of_twin;
    of_twin.before(function.name, std::string(twin_prefix));
    auto twin =
        check_body(function, std::min(room / sizeof(Bounds), most_pointer_words), program, of_twin);
    add_context(of_twin, function, twin.words.size());
    limit_registers(function, most_registers, of_twin);
    // Several units may have a copy of a template, and one twin is enough.
    if (code.twins.emplace(function.name, std::move(twin)).second)
      edits.after(function.text, "\n\n" + std::move(of_twin).applied_to(function.text));
  }
  return std::move(edits).applied_to(*unit.text);
}

}  // namespace

CheckedCode add_checks(const std::vector<Module>& units,
                       const std::map<std::string, int>& most_registers) {
  CheckedCode code;
  WholeProgram program(units, code);
  for (const auto& unit : units)
    code.units.push_back(rewrite_unit(unit, most_registers, program, code));
  return code;
}

}  // namespace cukiln::detail::ptx
