#pragma once

#include <optional>

#include "emulator/machine.hpp"

/// What the host's copies are checked for, while the device has a checked module.
namespace cukiln::detail::emulator {

/// A copy, or a fill if it reads nothing. Plain host memory is not among its ranges.
struct HostCopy {
  const char* name = "";
  AddressRange read{};
  AddressRange written{};
  AddressRange on_host{};  ///< One of the two, if that is its host's side, in a host buffer.
};

/// Before it runs: whether it races with queued work.
std::optional<Diagnostic> check_copy(Machine& machine, const HostCopy& copy, CUstream_st* stream);
/// After it has run.
void queue_copy(Machine& machine, const HostCopy& copy, CUstream_st* stream);
/// Whether the host has changed the host buffer of a queued copy.
std::optional<Diagnostic> check_host_side(const QueuedWork& copy);

/// "that write is at k.cu:3, by block (0, 0, 0), thread (1, 0, 0) of a launch of 'k'".
std::string note_on_launch(const QueuedWork& launch, const Stamp& stamp, std::string_view noun);
inline constexpr auto fix_for_streams =
    "queue both in one stream, or have one stream wait for an event of the other";

}  // namespace cukiln::detail::emulator
