#pragma once

#include <chrono>

namespace cukiln::detail {

/// How often a thread that waits asks whether to go on.
inline constexpr std::chrono::milliseconds wait_step{20};

/// Marks a call of the host's code from within a compile: its `find_header`, or its log's sink.
///
/// That code may compile, or wait for any other compile. So nothing waits for what the caller has,
/// such as a worker's place, a thread or the claim on a key, once the call has stalled.
class HostCall {
 public:
  HostCall();
  ~HostCall();
  HostCall(const HostCall&) = delete;
  HostCall& operator=(const HostCall&) = delete;

  /// The calls in this process that have lasted a second, and those that this thread is in.
  static unsigned stalled();
  static bool is_on_this_thread();
};

}  // namespace cukiln::detail
