#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace cukiln::detail {

/// Runs tasks in order on threads that start on demand and end when none is left.
class ThreadPool {
 public:
  ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  /// Waits for all of them.
  ~ThreadPool();

  /// `task` must not throw. Tasks that are stalled in the host's code do not count toward
  /// `most_at_once`, and a task that such code adds comes first.
  void add(std::function<void()> task, std::size_t most_at_once);

 private:
  struct Queue;

  // Shared with the threads: a task may hold the last reference to what owns this.
  std::shared_ptr<Queue> queue_;
};

}  // namespace cukiln::detail
