#include "ptx/checks/calls.hpp"

#include "diagnostics/text.hpp"
#include "ptx/checks/routines.hpp"

namespace cukiln::detail::ptx {
namespace {

constexpr std::size_t most_bounded_parameters = 16;

std::optional<BoundedParameters> convention_for(const std::vector<Variable>& parameters) {
  BoundedParameters positions;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].dimensions == std::vector<std::uint64_t>{0}) return std::nullopt;
    if (parameters[i].size() == 8 && positions.size() < most_bounded_parameters)
      positions.push_back(i);
  }
  return positions;
}

/// A prototype is a function's heading whose names are all "_".
struct Prototype {
  explicit Prototype(const Directive& directive) {
    int depth = 0;
    for (const auto token : directive.tokens) {
      if (list.data() == nullptr) {
        depth += token == "(" ? 1 : token == ")" ? -1 : 0;
        if (depth == 0 && token == "_") list = token.substr(1);
      } else if (token == ")") {
        list = {list.data(), token.data() + 1};
        break;
      } else if (token == ".param" || token == ".reg") {
        parameters.emplace_back();
      } else if (!parameters.empty()) {
        take(parameters.back(), token);
      }
    }
  }

  static void take(Variable& parameter, std::string_view token) {
    if (token == "[") parameter.dimensions.push_back(0);
    if (token.starts_with('.') && parameter.type.empty() && size_of_type(token) > 0)
      parameter.type = token;
    if (const auto number = parse_unsigned(token); number && !parameter.dimensions.empty())
      parameter.dimensions.back() = *number;
  }

  std::string_view list;
  std::vector<Variable> parameters;
};

}  // namespace

std::optional<BoundedParameters> convention_of(const Function& function) {
  return convention_for(function.parameters);
}

std::optional<BoundedParameters> convention_of(const Directive& prototype) {
  const Prototype parts(prototype);
  return parts.list.data() != nullptr ? convention_for(parts.parameters) : std::nullopt;
}

std::string context_declaration(std::string_view name, std::size_t bounds) {
  return fmt::format(".param .align 8 .b8 {}[{}]", name, sizeof(Context) + bounds * sizeof(Bounds));
}

void append_to_list(Edits& edits, std::string_view list, bool has_items, std::string_view item) {
  if (list.empty()) return edits.after(list, fmt::format(" ({})", item));
  edits.before(list.substr(list.size() - 1), fmt::format("{}{}", has_items ? ", " : "", item));
}

void add_context(Edits& edits, const Function& function, std::size_t bounds) {
  append_to_list(edits, function.parameter_list, !function.parameters.empty(),
                 context_declaration(context_name, bounds));
}

void add_context(Edits& edits, const Directive& prototype) {
  const auto convention = convention_of(prototype);
  if (!convention) return;
  const Prototype parts(prototype);
  append_to_list(edits, parts.list, !parts.parameters.empty(),
                 context_declaration("_", convention->size()));
}

Call parts_of_call(const Instruction& call) {
  Call parts;
  for (const auto& operand : call.operands) {
    if (operand.kind != Operand::Kind::list) {
      (parts.target == nullptr ? parts.target : parts.prototype) = &operand;
    } else if (parts.target != nullptr) {
      parts.arguments = &operand;
    }
  }
  return parts;
}

std::optional<BoundedParameters> convention_of(const Call& call, const Body& body,
                                               const Callees& callees) {
  if (call.target == nullptr) return std::nullopt;
  auto name = call.target->name;
  if (call.prototype != nullptr) {
    const auto* directive = body.directive_of(*call.prototype);
    const auto* table = body.variable_of(*call.prototype);
    if (directive != nullptr && directive->name == ".callprototype")
      return convention_of(*directive);
    if (directive != nullptr && !directive->tokens.empty()) name = directive->tokens[0];
    if (table != nullptr && !table->initializer.empty()) name = table->initializer[0].symbol;
  }
  const auto callee = callees.find(name);
  return callee != callees.end() ? std::optional(callee->second) : std::nullopt;
}

}  // namespace cukiln::detail::ptx
