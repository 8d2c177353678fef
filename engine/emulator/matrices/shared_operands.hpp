#pragma once

#include "emulator/code.hpp"

/// The steps of wgmma that stage a tile from shared memory. Their first input is a descriptor.
namespace cukiln::detail::emulator {

void stage_shared_a(Warp& warp, const Instruction& self, Lanes lanes);
void stage_shared_b(Warp& warp, const Instruction& self, Lanes lanes);

}  // namespace cukiln::detail::emulator
