#pragma once

#include <string>

#include "cukiln/diagnostic.hpp"
#include "emulator/schedule/grid.hpp"
#include "emulator/schedule/warp.hpp"

/// Ends a launch with a diagnostic that says where a thread is, and which thread.
namespace cukiln::detail::emulator {

/// "block (1, 0, 0), thread (7, 0, 0)".
std::string name_thread(const Grid& grid, std::uint64_t block, std::uint64_t thread);

/// "in kernel 'k', " and the same.
std::string name_culprit(const Warp& warp, int lane);
/// The instruction that a strand is in, and then the calls that led to it.
CallStack call_stack(const Strand& strand);

/// Says how to repeat a shuffled schedule, unless the diagnostic does already.
void note_seed(Diagnostic& diagnostic, std::uint64_t seed);

/// Blames the instruction that a strand is in.
[[noreturn]] void fail_at(const Warp& warp, const Strand& strand, Diagnostic diagnostic);
/// Blames the instruction that is running.
[[noreturn]] void fail_in(const Warp& warp, int lane, Diagnostic diagnostic);

[[noreturn]] void fail_stack_overflow(const Warp& warp, int lane);
[[noreturn]] void fail_gpu_stack(const Warp& warp, const Frame& opened);
[[noreturn]] void fail_outside_mask(const Warp& warp, int lane, Lanes mask);
[[noreturn]] void fail_deadlock(const Block& block);
[[noreturn]] void fail_timeout(const Block& block);

}  // namespace cukiln::detail::emulator
