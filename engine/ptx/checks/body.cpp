#include "ptx/checks/body.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "diagnostics/text.hpp"

namespace cukiln::detail::ptx {

class Body::Resolver {
 public:
  Resolver(Body& body, const ModuleVariables& variables) : body_(body), of_module_(variables) {}

  void run(const Function& function) {
    for (const auto& result : function.results) declare(result);
    for (const auto& parameter : function.parameters) {
      declare(parameter);
      if (const int number = number_of(parameter, 0); number != no_register)
        body_.register_parameters_.emplace_back(number, &parameter);
    }
    for (const auto& statement : function.body)
      std::visit([this](const auto& item) { take(item); }, statement);
  }

 private:
  struct Declared {
    const Variable* variable = nullptr;
    std::size_t order = 0;
  };

  void take(const Variable& variable) { declare(variable); }
  void take(const Label& label) {
    labels_.insert(last_label_ = label.name);
    open_values_.clear();
  }
  void take(const Directive& directive) {
    if (directive.name.starts_with(".call")) labelled_[last_label_] = &directive;
  }
  void take(const Scope& scope) {
    if (scope.opens) return scope_starts_.push_back(in_order_.size());
    for (; in_order_.size() > scope_starts_.back(); in_order_.pop_back())
      visible_[in_order_.back()].pop_back();
    scope_starts_.pop_back();
  }
  void take(const Instruction& instruction) {
    for (const auto& operand : instruction.operands) resolve(operand);
    separate_values(instruction);
    const bool goes_back = instruction.opcode == "bra" && !instruction.operands.empty() &&
                           labels_.contains(instruction.operands[0].name);
    body_.steps_.push_back({&instruction, goes_back || instruction.opcode == "brx"});
  }

  /// A value that is overwritten before any label or branch gets a number of its own. So PTX that
  /// uses one register for an offset and then for a pointer is understood.
  void separate_values(const Instruction& instruction) {
    const auto results =
        instruction.guard.empty() ? results_of(instruction) : std::vector<const Operand*>{};
    for (std::size_t i = results.empty() ? 0 : 1; i < instruction.operands.size(); ++i)
      note_mention(instruction.operands[i]);
    for (const auto* result : results) {
      const int number = body_.register_of(*result);
      if (number == no_register) continue;
      const auto earlier = std::exchange(open_values_[number], {result});
      if (earlier.empty()) continue;
      for (const auto* mention : earlier) body_.registers_[mention] = body_.register_count();
      body_.widths_.push_back(body_.width_of(number));
    }
    if (is_listed(instruction.opcode, "bra brx")) open_values_.clear();
  }

  void note_mention(const Operand& operand) {
    for (const auto& item : operand.items) note_mention(item);
    const auto value = open_values_.find(body_.register_of(operand));
    if (value != open_values_.end()) value->second.push_back(&operand);
  }

  void declare(const Variable& variable) {
    in_order_.push_back(variable.name);
    visible_[variable.name].push_back({&variable, in_order_.size()});
  }

  void resolve(const Operand& operand) {
    for (const auto& item : operand.items) resolve(item);
    const auto name = operand.name;
    if (name.empty() || !operand.suffix.empty()) return;
    // %r12 may be a name of its own, or one of %r<13>. The innermost counts.
    Declared found;
    std::uint64_t index = 0;
    for (auto stem = name.size(); stem > 0 && name.size() - stem < 10; --stem) {
      const auto number = parse_unsigned(name.substr(stem));
      if (stem < name.size() && !number) break;
      const auto declarations = visible_.find(name.substr(0, stem));
      if (declarations == visible_.end()) continue;
      const auto& list = declarations->second;
      const auto match = std::find_if(list.rbegin(), list.rend(), [&](const Declared& other) {
        return number ? *number < other.variable->registers : other.variable->registers == 0;
      });
      if (match == list.rend() || match->order < found.order) continue;
      found = *match;
      index = number.value_or(0);
    }
    if (found.variable != nullptr && found.variable->space == ".reg") {
      if (const int number = number_of(*found.variable, index); number != no_register)
        body_.registers_[&operand] = number;
    } else if (found.variable != nullptr) {
      body_.variables_[&operand] = found.variable;
    } else if (const auto global = of_module_.find(name); global != of_module_.end()) {
      body_.variables_[&operand] = global->second;
    } else if (const auto directive = labelled_.find(name); directive != labelled_.end()) {
      body_.directives_[&operand] = directive->second;
    }
  }

  int number_of(const Variable& variable, std::uint64_t index) {
    if (variable.space != ".reg" || variable.lanes != 1 ||
        !is_listed(variable.type, ".b32 .u32 .s32 .b64 .u64 .s64"))
      return no_register;
    const auto [entry, is_new] = numbers_.try_emplace({&variable, index}, body_.register_count());
    if (is_new) body_.widths_.push_back(8 * static_cast<int>(size_of_type(variable.type)));
    return entry->second;
  }

  Body& body_;
  const ModuleVariables& of_module_;
  std::unordered_map<std::string_view, std::vector<Declared>> visible_;
  std::vector<std::string_view> in_order_;
  std::vector<std::size_t> scope_starts_;
  std::map<std::pair<const Variable*, std::uint64_t>, int> numbers_;
  std::map<int, std::vector<const Operand*>> open_values_;  // Each one's mentions so far.
  std::set<std::string_view> labels_;
  std::string_view last_label_;
  std::map<std::string_view, const Directive*> labelled_;
};

Body::Body(const Function& function, const ModuleVariables& variables) : function_(function) {
  Resolver(*this, variables).run(function);
}

int Body::register_of(const Operand& operand) const {
  const auto found = registers_.find(&operand);
  return found != registers_.end() ? found->second : no_register;
}

const Variable* Body::variable_of(const Operand& operand) const {
  const auto found = variables_.find(&operand);
  return found != variables_.end() ? found->second : nullptr;
}

const Directive* Body::directive_of(const Operand& operand) const {
  const auto found = directives_.find(&operand);
  return found != directives_.end() ? found->second : nullptr;
}

int Body::position_of(const Variable* variable) const {
  const auto* first = function_.parameters.data();
  const bool is_own =
      !std::less()(variable, first) && std::less()(variable, first + function_.parameters.size());
  return is_own ? static_cast<int>(variable - first) : -1;
}

std::vector<const Operand*> results_of(const Instruction& instruction) {
  if (instruction.operands.empty()) return {};
  const auto& first = instruction.operands[0];
  if (first.kind == Operand::Kind::name) {
    if (is_listed(instruction.opcode, "call brx nanosleep stackrestore")) return {};
    if (is_listed(instruction.opcode, "bar barrier") && !has_modifier(instruction, ".red"))
      return {};
    return {&first};
  }
  std::vector<const Operand*> results;
  if (first.kind == Operand::Kind::address) return results;
  for (const auto& item : first.items) results.push_back(&item);
  return results;
}

}  // namespace cukiln::detail::ptx
