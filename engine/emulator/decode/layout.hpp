#pragma once

#include <vector>

#include "emulator/code.hpp"

/// The last steps of decoding, which make code cheap to run a warp at a time.
namespace cukiln::detail::emulator {

/// Orders the basic blocks so that each loop is in one piece, and all other jumps go forward. Then
/// lanes that part always wait for each other at the first instruction that they share.
std::vector<Instruction> lay_out(const std::vector<Instruction>& code, Handler jump);

/// PTX has a register for every value. This gives one row to those whose lives do not overlap, and
/// returns how many rows are left.
std::uint32_t share_registers(std::vector<Instruction>& code, std::uint32_t registers);

/// For each instruction, the number of its basic block.
std::vector<std::size_t> number_blocks(const std::vector<Instruction>& code);

}  // namespace cukiln::detail::emulator
