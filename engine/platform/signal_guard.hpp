#pragma once

#include <string>

namespace cukiln::detail {

/// Undoes what a library does to signal handling while any guard is alive. NVRTC takes over SIGINT
/// and SIGTERM, and reinstalls other handlers without their flags.
///
/// A handler that the host installs meanwhile, from another thread, is left in place.
class SignalGuard {
 public:
  /// `library_symbol` is the address of anything in the library.
  explicit SignalGuard(const void* library_symbol);
  ~SignalGuard();
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;
};

}  // namespace cukiln::detail
