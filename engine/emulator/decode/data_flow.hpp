#pragma once

#include <vector>

#include "emulator/code.hpp"

/// What is known of a function's registers. These run after `lay_out`, and before
/// `share_registers`.
namespace cukiln::detail::emulator {

/// Sets `Access::is_blind`: a thread does not wait for another by such an atomic.
void find_blind_atomics(std::vector<Instruction>& code, std::uint32_t registers);

/// Puts an instruction at the start for each register that some path reads before it is written.
void mark_unset_registers(std::vector<Instruction>& code, std::uint32_t registers);

/// Leaves `Access::is_volatile` on those reads alone that are data: their value is stored, and it
/// does not decide when a loop ends. Any other may be how one thread waits for another.
void find_volatile_data(std::vector<Instruction>& code, std::uint32_t registers);

}  // namespace cukiln::detail::emulator
