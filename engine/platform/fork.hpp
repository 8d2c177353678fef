#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "platform/descriptor.hpp"
#include "platform/process.hpp"

/// All that a fork() of the host changes. The child has one thread, none of the workers, and locks
/// that nobody will release.
namespace cukiln::detail {

/// Tells a child of fork() from the process that called `start`, without a system call.
class ForkWatch {
 public:
  static void start();
  static bool in_child() noexcept { return in_child_.load(std::memory_order_relaxed); }

 private:
  friend struct ForkHandlers;
  static std::atomic<bool> in_child_;
};

/// Marks a call into NVRTC or nvJitLink, which hold locks of their own. Throws `forked-process` in
/// a child that was forked during one.
class ToolCall {
 public:
  ToolCall();
  ~ToolCall();
  ToolCall(const ToolCall&) = delete;
  ToolCall& operator=(const ToolCall&) = delete;
};

/// Holds off fork() while it lives, which must be briefly and without the host's code.
class NoFork {
 public:
  NoFork() { begin(); }
  ~NoFork() { end(); }
  NoFork(const NoFork&) = delete;
  NoFork& operator=(const NoFork&) = delete;

  static void begin();
  static void end();
};

/// For state of the whole process, which a child of fork() finds whole and unlocked.
class ProcessMutex {
 public:
  void lock() { NoFork::begin(), mutex_.lock(); }
  void unlock() { mutex_.unlock(), NoFork::end(); }
  void lock_shared() { NoFork::begin(), mutex_.lock_shared(); }
  void unlock_shared() { mutex_.unlock_shared(), NoFork::end(); }

 private:
  std::shared_mutex mutex_;
};

/// For a lock that is held too long for fork() to wait for it.
class LosableMutex : public std::mutex {
 public:
  LosableMutex();
  /// Whether a thread of an ancestor held it at a fork(). Ask before each lock.
  bool is_lost();

 private:
  std::atomic<unsigned> generation_;
  bool is_lost_ = false;
};

/// Each child of fork() starts by calling `renew`.
void renew_in_child(void (*renew)());

/// A descriptor that stays open while the host's code runs. The host may close it, and get the same
/// number for a file of its own. So each use checks that it is still ours.
class KeptDescriptor {
 public:
  enum class InChild { closed, open };

  KeptDescriptor();
  /// No fork() happens during `open`. The result never has the number of a standard stream.
  explicit KeptDescriptor(const std::function<Descriptor()>& open,
                          InChild in_child = InChild::closed);
  KeptDescriptor(KeptDescriptor&&) noexcept;
  KeptDescriptor& operator=(KeptDescriptor&&) noexcept;
  ~KeptDescriptor();

  /// None if it has been closed.
  const Descriptor& get() const;

 private:
  friend struct ForkHandlers;
  struct State;

  std::unique_ptr<State> state_;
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
