#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ptx/checks/layout.hpp"
#include "ptx/module.hpp"

namespace cukiln::detail::ptx {

/// How many bytes an access has, if only the running thread knows.
struct AccessExtent {
  enum class Way {
    fixed,
    given,    ///< `operand` has them. If it is a predicate, none are read where that holds.
    rows,     ///< Only the first `count` lanes give an address.
    strided,  ///< `count` more rows of elements of `bits` follow, each `operand` elements on.
  };

  Way way = Way::fixed;
  const Operand* operand = nullptr;
  std::uint32_t count = 0;
  std::uint32_t bits = 0;
};

struct MemoryAccess {
  const Operand* base;     ///< What stands in the brackets.
  std::string_view space;  ///< ".global", ".shared", ".const" or ".local"; empty if generic.
  Action action;
  std::uint32_t bytes;
  std::uint32_t alignment = bytes;
  AccessExtent extent{};
  bool may_be_of_other_block = false;  ///< In a cluster, whose blocks have the same variables.

  /// All the lanes of a warp make it together.
  bool is_of_warp() const { return extent.way >= AccessExtent::Way::rows; }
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
