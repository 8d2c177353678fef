#pragma once

#include <optional>

#include "cukiln/diagnostic.hpp"
#include "emulator/memory/regions.hpp"
#include "emulator/schedule/warp.hpp"

/// The diagnostic for an undefined value, which blames the read that it came from.
namespace cukiln::detail::emulator {

enum class Use { branch, address, atomic, mask, operand, system_call };

/// The running instruction cannot do with it.
[[noreturn]] void fail_undefined(const Warp& warp, int lane, const Taint& taint, Use use);

/// For bytes that the host reads, if one was computed from an undefined value. They then count as
/// defined, so that they are reported once.
std::optional<Diagnostic> check_result(Region& region, std::uint64_t address, std::uint64_t bytes);

}  // namespace cukiln::detail::emulator
