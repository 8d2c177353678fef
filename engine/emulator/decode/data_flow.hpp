#pragma once

#include <vector>

#include "emulator/code.hpp"

/// What the checks must know of a function's registers. These run after `lay_out`, and before
/// `share_registers`.
namespace cukiln::detail::emulator {

/// Puts an instruction at the start for each register that some path reads before it is written.
void mark_unset_registers(std::vector<Instruction>& code, std::uint32_t registers);

/// Leaves `Access::is_volatile` on those reads alone that are data: their value is stored, and it
/// does not decide when a loop ends. Any other may be how one thread waits for another.
void find_volatile_data(std::vector<Instruction>& code, std::uint32_t registers);

}  // namespace cukiln::detail::emulator
