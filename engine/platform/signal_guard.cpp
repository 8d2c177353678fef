#include "platform/signal_guard.hpp"

#include <sys/resource.h>

#include <array>
#include <csignal>
#include <mutex>
#include <set>

#include "platform/fork.hpp"
#include "platform/library.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail {
namespace {

constexpr int standard_signals = 32;

/// Overlapping guards share one snapshot: a later one would record the library's handlers.
struct SignalSnapshot {
  ProcessMutex mutex;
  int guards = 0;
  std::array<struct sigaction, standard_signals> actions{};
  std::set<std::string> libraries;
  rlimit stack{};
};

SignalSnapshot& signal_snapshot() {
  static auto& snapshot = process_static<SignalSnapshot>();
  return snapshot;
}

}  // namespace

SignalGuard::SignalGuard(const void* library_symbol) {
  auto& snapshot = signal_snapshot();
  const std::lock_guard lock(snapshot.mutex);
  snapshot.libraries.insert(file_holding(library_symbol));
  if (snapshot.guards++ > 0) return;
  getrlimit(RLIMIT_STACK, &snapshot.stack);
  for (int signal = 1; signal < standard_signals; ++signal) {
    sigaction(signal, nullptr, &snapshot.actions[signal]);
  }
}

SignalGuard::~SignalGuard() {
  auto& snapshot = signal_snapshot();
  const std::lock_guard lock(snapshot.mutex);
  if (rlimit stack{}; --snapshot.guards == 0 && getrlimit(RLIMIT_STACK, &stack) == 0 &&
                      stack.rlim_cur == stack.rlim_max)
    setrlimit(RLIMIT_STACK, &snapshot.stack);
  for (int signal = 1; signal < standard_signals; ++signal) {
    const auto& before = snapshot.actions[signal];
    struct sigaction now {};
    sigaction(signal, nullptr, &now);
    const bool disturbed =
        now.sa_handler == before.sa_handler
            ? now.sa_flags != before.sa_flags ||
                  sigismember(&now.sa_mask, signal) != sigismember(&before.sa_mask, signal)
            : snapshot.libraries.contains(file_holding(reinterpret_cast<void*>(now.sa_handler)));
    if (disturbed) sigaction(signal, &before, nullptr);
  }
}

}  // namespace cukiln::detail
