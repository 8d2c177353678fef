#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace cukiln::detail {

/// An environment variable; empty if it is not set.
std::string environment(const char* name);
/// The non-empty entries of a variable such as PATH.
std::vector<std::string> environment_list(const char* name);
/// A variable that is 1, 0 or not set. Throws `invalid-option` for another value.
std::optional<bool> environment_flag(const char* name);

int process_id();
unsigned user_id();

/// A thread that takes none of the signals that are sent to the host.
std::thread background_thread(std::function<void()> body);

/// Tells a child of fork() from the process that called `start`, without a system call.
class ForkWatch {
 public:
  static void start();
  static bool in_child() noexcept { return in_child_.load(std::memory_order_relaxed); }

 private:
  static std::atomic<bool> in_child_;
};

/// A value that is made at its first use in each process. A child of fork() abandons its parent's,
/// whose locks may be held and whose threads and children it does not have.
template <class T>
class PerProcess {
 public:
  PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (auto* slot = slot_.load(); is_ours(slot)) delete slot;
  }

  template <class... Arguments>
  T& get(const Arguments&... arguments) {
    auto* slot = slot_.load();
    if (is_ours(slot)) return slot->value;
    std::unique_ptr<Slot> fresh(new Slot{process_id(), T(arguments...)});
    return slot_.compare_exchange_strong(slot, fresh.get()) ? fresh.release()->value : slot->value;
  }

 private:
  struct Slot {
    int process;
    T value;
  };

  static bool is_ours(const Slot* slot) { return slot != nullptr && slot->process == process_id(); }

  std::atomic<Slot*> slot_{nullptr};
};

}  // namespace cukiln::detail
