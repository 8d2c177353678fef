#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include "platform/resources.hpp"
#include "service/compile_control.hpp"

namespace cukiln::detail {

/// A worker for each core, if the memory is there too.
unsigned workers_for(const Resources& resources);

/// Limits how many compiles run at once.
class ConcurrencyLimit {
 public:
  /// Without a count, the process's resources decide. They are looked up only when it matters.
  explicit ConcurrencyLimit(std::optional<unsigned> count = {}) : count_(count) {}
  /// Shared by all that have no count of their own.
  static ConcurrencyLimit& of_process();

  unsigned count();
  /// Waits for a place, or throws Stopped. A compile that is stalled in the host's code has none.
  void lock(const CompileControl& control);
  void unlock();

 private:
  unsigned count_while_locked();

  std::mutex mutex_;
  std::condition_variable vacated_;
  std::optional<unsigned> count_;
  unsigned taken_ = 0;
};

}  // namespace cukiln::detail
