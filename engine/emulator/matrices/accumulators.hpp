#pragma once

#include "emulator/schedule/warp.hpp"

/// In checked code, the results of wgmma may only be copied or added to until their group is waited
/// for.
namespace cukiln::detail::emulator {

/// A step of wgmma that has just written its outputs.
void await_accumulators(Warp& warp, const Instruction& step, Lanes lanes);
/// For each instruction, while the frame has such results.
void watch_accumulators(Warp& warp, const Instruction& instruction, Lanes lanes);
/// The first `groups` have ended.
void release_accumulators(Frame& frame, std::uint32_t groups);

}  // namespace cukiln::detail::emulator
