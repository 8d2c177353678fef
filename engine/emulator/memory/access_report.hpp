#pragma once

#include "emulator/memory/races.hpp"
#include "emulator/schedule/warp.hpp"
#include "emulator/streams/stream_order.hpp"

/// Names the object behind an address, to report what is wrong with an access to it.
namespace cukiln::detail::emulator {

/// "the shared variable 'tile'".
std::string name_object(Warp& warp, Space space, std::uint64_t address);

/// It is out of bounds, freed or misaligned.
[[noreturn]] void fail_access(Warp& warp, int lane, Access access, std::uint64_t address);
/// It writes what is read-only, or is atomic on what is private.
[[noreturn]] void fail_forbidden_access(Warp& warp, int lane, Access access, std::uint64_t address);
[[noreturn]] void fail_race(Warp& warp, int lane, Access access, std::uint64_t address,
                            const RaceDetector::Conflict& other);
[[noreturn]] void fail_unfenced(Warp& warp, int lane, Access access, std::uint64_t address,
                                const Stamp& write);
[[noreturn]] void fail_race_with_copy(Warp& warp, int lane, Access access, std::uint64_t address,
                                      const QueuedWork& copy, bool copy_writes);
/// The address is not that of a live block of the heap.
[[noreturn]] void fail_free(Warp& warp, int lane, std::uint64_t address);

}  // namespace cukiln::detail::emulator
