#pragma once

#include <cstddef>
#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/module.hpp"

namespace cukiln::detail::ptx {

/// A module's variables, by name.
using ModuleVariables = std::map<std::string_view, const Variable*>;

/// The instructions of a function, with each name led to its declaration.
class Body {
 public:
  static constexpr int no_register = -1;

  struct Step {
    const Instruction* instruction;
    bool may_loop = false;  ///< It is a branch to an earlier place.
  };

  Body(const Function& function, const ModuleVariables& variables);

  const Function& function() const { return function_; }
  const std::vector<Step>& steps() const { return steps_; }

  /// The registers that could hold an address are numbered from 0.
  int register_count() const { return static_cast<int>(widths_.size()); }
  int register_of(const Operand& operand) const;
  /// 32 or 64.
  int width_of(int number) const { return widths_[number]; }
  /// The declaration of a name that is no register. Null for a label or a function.
  const Variable* variable_of(const Operand& operand) const;
  /// The position of one of the function's own parameters; -1 for any other variable.
  int position_of(const Variable* variable) const;
  /// The parameters that are registers.
  const std::vector<std::pair<int, const Variable*>>& register_parameters() const {
    return register_parameters_;
  }
  /// The .callprototype or .calltargets that an operand names, or null.
  const Directive* directive_of(const Operand& operand) const;

 private:
  class Resolver;

  const Function& function_;
  std::vector<Step> steps_;
  std::vector<int> widths_;
  std::vector<std::pair<int, const Variable*>> register_parameters_;
  std::unordered_map<const Operand*, int> registers_;
  std::unordered_map<const Operand*, const Variable*> variables_;
  std::unordered_map<const Operand*, const Directive*> directives_;
};

/// What an instruction writes, if its first operand is a destination.
std::vector<const Operand*> results_of(const Instruction& instruction);

}  // namespace cukiln::detail::ptx
