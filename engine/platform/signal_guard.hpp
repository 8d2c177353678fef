#pragma once

#include "platform/fork.hpp"

namespace cukiln::detail {

/// Undoes what a library does to signal handling while any guard is alive. NVRTC takes over SIGINT
/// and SIGTERM, and reinstalls other handlers without their flags. After a fatal error it also
/// leaves the limit on the stack raised, which moves the libraries of every program that is started
/// later.
///
/// A handler that the host installs meanwhile, from another thread, is left in place.
class SignalGuard {
 public:
  /// `library_symbol` is the address of anything in the library.
  explicit SignalGuard(const void* library_symbol);
  ~SignalGuard();
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;

 private:
  ToolCall call_;
};

}  // namespace cukiln::detail
