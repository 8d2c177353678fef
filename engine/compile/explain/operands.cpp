#include "compile/explain/operands.hpp"

#include <algorithm>

#include "compile/tools/linker.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

constexpr std::size_t most_operands_tried = 16;

struct TypedRegister {
  std::string_view name;  // In the instruction's text.
  std::string_view type;
  std::size_t position;
};

struct FoundInstruction {
  const ptx::Instruction* instruction = nullptr;
  std::vector<TypedRegister> registers{};
};

bool declares_register(const ptx::Variable& variable, std::string_view name) {
  if (variable.space != ".reg" || !name.starts_with(variable.name)) return false;
  const auto number = name.substr(variable.name.size());
  return variable.registers == 0 ? number.empty()
                                 : parse_unsigned(number).value_or(UINT64_MAX) < variable.registers;
}

/// The instructions that end on `line`, or begin there.
std::vector<FoundInstruction> instructions_on(const ptx::Module& module, int line) {
  std::vector<FoundInstruction> found;
  for (const auto& function : module.functions) {
    std::vector<const ptx::Variable*> visible;
    std::vector<std::size_t> scopes;
    for (const auto* list : {&function.results, &function.parameters}) {
      for (const auto& variable : *list) visible.push_back(&variable);
    }
    for (const auto& statement : function.body) {
      if (const auto* variable = std::get_if<ptx::Variable>(&statement))
        visible.push_back(variable);
      if (const auto* scope = std::get_if<ptx::Scope>(&statement);
          scope != nullptr && scope->opens) {
        scopes.push_back(visible.size());
      } else if (scope != nullptr) {
        visible.resize(scopes.back());
        scopes.pop_back();
      }
      const auto* instruction = std::get_if<ptx::Instruction>(&statement);
      if (instruction == nullptr || instruction->position.line > line) continue;
      const auto text = instruction->text;
      if (instruction->position.line + std::count(text.begin(), text.end(), '\n') < line) continue;
      auto& registers = found.emplace_back(FoundInstruction{instruction}).registers;
      for (std::size_t i = 0; i < std::min(instruction->operands.size(), most_operands_tried);
           ++i) {
        const auto name = instruction->operands[i].name;
        const auto declared = std::find_if(visible.rbegin(), visible.rend(), [name](auto* one) {
          return declares_register(*one, name);
        });
        if (declared != visible.rend()) registers.push_back({name, (*declared)->type, i});
      }
    }
  }
  return found;
}

struct OperandChange {
  TypedRegister operand;
  std::string_view type;
};

/// One run of the assembler tries them all, each on a line of its own.
std::optional<OperandChange> change_that_cures(const ptx::Module& module,
                                               const FoundInstruction& found, Architecture target,
                                               const Toolkit& toolkit) {
  const auto text = found.instruction->text;
  const auto on_one_line = [](std::string line) {
    std::replace(line.begin(), line.end(), '\n', ' ');
    return line + "\n";
  };
  std::vector<OperandChange> changes;
  std::string lines = "\n";
  for (const auto& operand : found.registers) {
    const auto at = static_cast<std::size_t>(operand.name.data() - text.data());
    for (const auto* type : {".b32", ".b64", ".b16", ".pred"}) {
      changes.push_back({operand, type});
      lines += on_one_line(fmt::format("{{ .reg {} __trial; {}__trial{} }}", type,
                                       text.substr(0, at), text.substr(at + operand.name.size())));
    }
  }
  lines += on_one_line(std::string(text));  // It must fail again, or the trial tells nothing.
  auto trial = *module.text;
  trial.replace(static_cast<std::size_t>(text.data() - module.text->data()), text.size(), lines);

  const auto errors = assembler_errors(trial, target, toolkit);
  const auto fails = [&](std::size_t index) {
    const auto line = found.instruction->position.line + 1 + static_cast<int>(index);
    return std::any_of(errors.begin(), errors.end(),
                       [line](auto& one) { return one.line == line; });
  };
  if (!fails(changes.size())) return std::nullopt;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (!fails(i)) return changes[i];
  }
  return std::nullopt;
}

std::string fix_for_operand(const OperandChange& change, bool is_inline_asm) {
  const auto& [operand, type] = change;
  const auto bits = 8 * ptx::size_of_type(type);
  const auto own_bits = 8 * ptx::size_of_type(operand.type);
  const auto name = operand.name;
  if (bits == 0)
    return fmt::format("use a .pred register, which 'setp.ne{} p, {}, 0;' sets", operand.type,
                       name);
  if (own_bits == 0)
    return fmt::format("use a {0} register, which 'selp{0} r, 1, 0, {1};' sets", type, name);
  if (is_inline_asm) {
    return fmt::format("give it a value of {} bits, with the constraint {}", bits,
                       bits == 16   ? R"("h")"
                       : bits == 32 ? R"("r" or "f")"
                                    : R"("l" or "d")");
  }
  if (bits == own_bits || operand.position == 0)
    return fmt::format("use a {} register there, or give the instruction the register's type",
                       type);
  const auto convert = operand.type[1] != 'f' ? fmt::format("cvt.u{}.u{}", bits, own_bits)
                       : bits > own_bits      ? fmt::format("cvt.f{}.f{}", bits, own_bits)
                                              : fmt::format("cvt.rn.f{}.f{}", bits, own_bits);
  return fmt::format(
      "use a {} register, which '{} r, {};' sets{}", type, convert, name,
      operand.type[1] != 'f' && bits > own_bits ? "; for a signed value write s for u" : "");
}

}  // namespace

void blame_operand(const Origin& origin, int line, Architecture target, const Toolkit& toolkit,
                   Diagnostic& diagnostic) {
  try {
    const auto module = ptx::parse(origin.name, origin.ptx);
    auto found = instructions_on(module, line);
    found.resize(std::min(found.size(), most_operands_tried));
    for (const auto& one : found) {
      const auto change = change_that_cures(module, one, target, toolkit);
      if (!change) continue;
      const auto& operand = change->operand;
      diagnostic.message +=
          fmt::format(": operand {}, '{}', is {} where {} is needed", operand.position + 1,
                      operand.name, operand.type, change->type);
      diagnostic.fix = fix_for_operand(*change, origin.sources.has_value());
      return;
    }
    if (found.size() != 1 || found[0].registers.empty()) return;
    std::vector<std::string> types;
    for (const auto& operand : found[0].registers)
      types.push_back(fmt::format("'{}' is {}", operand.name, operand.type));
    diagnostic.notes.push_back(join(types));
  } catch (const Error&) {  // The PTX has new syntax, or there is no nvJitLink.
  }
}

}  // namespace cukiln::detail
