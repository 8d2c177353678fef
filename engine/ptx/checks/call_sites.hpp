#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "ptx/checks/shadows.hpp"

namespace cukiln::detail::ptx {

/// The calls in one function, and the values that they pass.
class CallSites {
 public:
  CallSites(const Body& body, const WholeProgram& program);

  /// A register of that width or a number; null if it is not known.
  const Operand* argument(const Instruction& call, std::size_t position, int width = 64) const;
  /// Asks for the bounds that the callees take.
  void need_arguments(Provenance& provenance) const;
  /// False if the callee takes none.
  bool pass_context(const Instruction& call, const Routines& routines, const Shadows& shadows,
                    Edits& edits) const;

 private:
  std::optional<BoundedParameters> convention_of_call(const Instruction& call) const;

  const Body& body_;
  const WholeProgram& program_;
  std::map<const Instruction*, std::vector<const Operand*>> arguments_;
};

}  // namespace cukiln::detail::ptx
