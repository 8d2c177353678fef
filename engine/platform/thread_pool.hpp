#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

namespace cukiln::detail {

/// Runs tasks in order on threads that start on demand and end when none is left.
class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  /// Waits for all of them.
  ~ThreadPool();

  /// `task` must not throw.
  void add(std::function<void()> task, std::size_t most_threads);

 private:
  struct Queue {
    std::mutex mutex;
    std::deque<std::function<void()>> tasks;
    std::list<std::thread> running;
    std::list<std::thread> finished;

    /// Leaves with the lock held, and nothing to do.
    std::unique_lock<std::mutex> drain();
  };

  // Shared with the threads: a task may hold the last reference to what owns this.
  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
};

}  // namespace cukiln::detail
