#pragma once

#include <atomic>
#include <string>
#include <vector>

namespace cukiln::detail {

/// An environment variable; empty if it is not set.
std::string environment(const char* name);
/// The non-empty entries of a variable such as PATH.
std::vector<std::string> environment_list(const char* name);

/// The processors that this thread may run on.
unsigned usable_cores();

/// Tells a child of fork() from the process that called `start`, without a system call.
class ForkWatch {
 public:
  static void start();
  static bool in_child() noexcept { return in_child_.load(std::memory_order_relaxed); }

 private:
  static std::atomic<bool> in_child_;
};

}  // namespace cukiln::detail
