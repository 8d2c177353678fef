#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "ptx/checks/calls.hpp"
#include "ptx/checks/rewrite.hpp"

namespace cukiln::detail::ptx {

/// What the functions of a program share while they are rewritten, one unit after another.
class WholeProgram {
 public:
  WholeProgram(const std::vector<Module>& units, CheckedCode& code);

  void enter(const Module& unit);
  const ModuleVariables& variables() const { return variables_; }
  const Callees& callees() const { return callees_; }
  std::uint32_t site_of(Position position) const { return first_site_ + position.line; }

  /// All its counted barriers or none, as threads may meet at one from different units.
  bool replaces_barriers() const { return has_barriers_ && !has_old_barriers_; }

  /// A variable's definition, which may be in another unit. Dynamic shared memory has none.
  const Variable* definition_of(const Variable& variable) const;
  /// The number for Bounds::object.
  std::uint32_t object_of(const Variable& variable, const Function& user);
  void omit(std::string what, Position position);

 private:
  CheckedCode& code_;
  std::map<std::string_view, const Variable*> exported_variables_;
  std::set<std::string_view> exported_functions_;
  std::map<const Variable*, std::uint32_t> objects_;
  std::set<std::string> omitted_;
  bool has_barriers_ = false;
  bool has_old_barriers_ = false;

  std::uint32_t first_site_ = 0;
  std::uint32_t next_site_ = 0;
  ModuleVariables variables_;
  Callees callees_;
};

}  // namespace cukiln::detail::ptx
