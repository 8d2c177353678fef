#include "platform/thread_pool.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "platform/process.hpp"

namespace cukiln::detail {

std::unique_lock<std::mutex> ThreadPool::Queue::drain() {
  for (;;) {
    std::unique_lock lock(mutex);
    if (tasks.empty()) return lock;
    const auto task = std::move(tasks.front());
    tasks.pop_front();
    lock.unlock();
    task();
  }
}

ThreadPool::~ThreadPool() {
  std::list<std::thread> threads;
  {
    const auto lock = queue_->drain();
    threads.splice(threads.end(), queue_->running);
    threads.splice(threads.end(), queue_->finished);
  }
  for (auto& thread : threads)
    thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
}

void ThreadPool::add(std::function<void()> task, std::size_t most_threads) {
  std::unique_lock lock(queue_->mutex);
  queue_->tasks.push_back(std::move(task));
  for (auto& thread : std::exchange(queue_->finished, {})) thread.join();
  if (queue_->running.size() >= most_threads) return;
  try {
    queue_->running.push_back(background_thread([queue = queue_] {
      const auto held = queue->drain();
      auto& running = queue->running;
      const auto self = std::find_if(running.begin(), running.end(), [](const std::thread& thread) {
        return thread.get_id() == std::this_thread::get_id();
      });
      if (self != running.end()) queue->finished.splice(queue->finished.end(), running, self);
    }));
  } catch (const std::system_error&) {
    if (!queue_->running.empty()) return;
    lock.unlock();
    queue_->drain();  // The host may start no thread, so the caller does the work.
  }
}

}  // namespace cukiln::detail
