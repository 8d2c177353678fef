#include "ptx/checks/whole_program.hpp"

#include <algorithm>
#include <utility>

#include "ptx/checks/barriers.hpp"
#include "ptx/checks/layout.hpp"

namespace cukiln::detail::ptx {
namespace {

std::set<std::string_view> aliases_in(const Module& unit) {
  std::set<std::string_view> names;
  for (const auto& directive : unit.directives) {
    if (directive.name == ".alias" && !directive.tokens.empty()) names.insert(directive.tokens[0]);
  }
  return names;
}

bool has_counted_barrier(const Function& function) {
  return std::any_of(function.body.begin(), function.body.end(), [](const Statement& statement) {
    const auto* instruction = std::get_if<Instruction>(&statement);
    return instruction != nullptr && is_counted_barrier(*instruction);
  });
}

}  // namespace

WholeProgram::WholeProgram(const std::vector<Module>& units, CheckedCode& code) : code_(code) {
  const auto is_exported = [](Linkage linkage) {
    return linkage == Linkage::visible || linkage == Linkage::weak;
  };
  for (const auto& unit : units) {
    const auto aliases = aliases_in(unit);
    for (const auto& variable : unit.variables) {
      if (is_exported(variable.linkage)) exported_variables_[variable.name] = &variable;
    }
    for (const auto& function : unit.functions) {
      if (is_exported(function.linkage) && (function.defined || aliases.contains(function.name)))
        exported_functions_.insert(function.name);
      if (!has_counted_barrier(function)) continue;
      has_barriers_ = true;
      has_old_barriers_ = has_old_barriers_ || !can_replace_barriers(unit.header);
    }
  }
}

void WholeProgram::enter(const Module& unit) {
  first_site_ = next_site_;
  next_site_ += std::count(unit.text->begin(), unit.text->end(), '\n') + 1;
  variables_.clear();
  callees_.clear();
  for (const auto& variable : unit.variables) {
    if (variable.linkage != Linkage::external || !variables_.contains(variable.name))
      variables_[variable.name] = &variable;
  }
  const auto aliases = aliases_in(unit);
  for (const auto& function : unit.functions) {
    const bool is_ours = function.defined || aliases.contains(function.name) ||
                         exported_functions_.contains(function.name);
    if (auto convention = convention_of(function); convention && is_ours && !function.is_kernel)
      callees_[function.name] = std::move(*convention);
  }
}

const Variable* WholeProgram::definition_of(const Variable& variable) const {
  if (variable.linkage != Linkage::external) return &variable;
  const auto found = exported_variables_.find(variable.name);
  return found != exported_variables_.end() ? found->second : nullptr;
}

std::uint32_t WholeProgram::object_of(const Variable& variable, const Function& user) {
  const auto [entry, is_new] =
      objects_.try_emplace(&variable, Bounds::first_variable + code_.variables.size());
  if (is_new) {
    code_.variables.push_back({std::string(variable.space == ".local" ? user.name : variable.name),
                               std::string(variable.space), definition_of(variable) == nullptr});
  }
  return entry->second;
}

void WholeProgram::omit(std::string what, Position position) {
  if (omitted_.insert(what).second) code_.omissions.push_back({std::move(what), site_of(position)});
}

}  // namespace cukiln::detail::ptx
