#include "platform/thread_pool.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <system_error>
#include <utility>

#include "platform/host_call.hpp"
#include "platform/process.hpp"

namespace cukiln::detail {

/// While tasks wait, so does one spare thread, which takes the place of one that stalls.
struct ThreadPool::Queue : std::enable_shared_from_this<Queue> {
  using Lock = std::unique_lock<std::mutex>;

  void run_next(Lock& lock) {
    auto task = std::move(tasks.front());
    tasks.pop_front();
    ++busy;
    start_spare();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
    --busy;
  }

  void work() {
    Lock lock(mutex);
    while (!tasks.empty()) {
      if (busy < most_at_once || busy < most_at_once + HostCall::stalled()) {
        --spare;
        run_next(lock);
        ++spare;
      } else if (spare > 1) {
        break;
      } else {
        emptied.wait_for(lock, wait_step);
      }
    }
    --spare;
    const auto self = std::find_if(running.begin(), running.end(), [](const std::thread& thread) {
      return thread.get_id() == std::this_thread::get_id();
    });
    if (self != running.end()) finished.splice(finished.end(), running, self);
  }

  void start_spare() try {
    if (tasks.empty()) return emptied.notify_all();
    if (spare > 0) return;
    running.push_back(background_thread([self = shared_from_this()] { self->work(); }));
    ++spare;
  } catch (const std::system_error&) {  // The threads that there are will do.
  }

  std::mutex mutex;
  std::condition_variable emptied;
  std::deque<std::function<void()>> tasks;
  std::size_t most_at_once = 1;
  std::size_t busy = 0;
  std::size_t spare = 0;
  std::list<std::thread> running;
  std::list<std::thread> finished;
};

ThreadPool::ThreadPool() : queue_(std::make_shared<Queue>()) {}

ThreadPool::~ThreadPool() {
  Queue::Lock lock(queue_->mutex);
  while (!queue_->tasks.empty()) queue_->run_next(lock);
  auto threads = std::exchange(queue_->running, {});
  threads.splice(threads.end(), queue_->finished);
  lock.unlock();
  for (auto& thread : threads)
    thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
}

void ThreadPool::add(std::function<void()> task, std::size_t most_at_once) {
  const auto queue = queue_;
  auto& tasks = queue->tasks;
  Queue::Lock lock(queue->mutex);
  tasks.insert(HostCall::is_on_this_thread() ? tasks.begin() : tasks.end(), std::move(task));
  queue->most_at_once = most_at_once;
  for (auto& thread : std::exchange(queue->finished, {})) thread.join();
  queue->start_spare();
  // The host may start no thread, so the caller does the work.
  while (queue->running.empty() && !tasks.empty()) queue->run_next(lock);
}

}  // namespace cukiln::detail
