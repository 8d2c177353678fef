#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ptx/checks/layout.hpp"
#include "ptx/module.hpp"

namespace cukiln::detail::ptx {

struct MemoryAccess {
  const Operand* base;     ///< What stands in the brackets.
  std::string_view space;  ///< ".global", ".shared", ".const" or ".local"; empty if generic.
  Action action;
  std::uint32_t bytes;
};

struct Accesses {
  std::vector<MemoryAccess> checked{};
  bool has_unchecked = false;
};

/// How an instruction reaches memory, other than parameters and textures.
Accesses accesses_of(const Instruction& instruction);

/// ".shared" for ".shared::cta" too. Empty if the instruction names no state space.
std::string_view state_space_of(const Instruction& instruction);

}  // namespace cukiln::detail::ptx
