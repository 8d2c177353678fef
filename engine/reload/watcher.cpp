#include "reload/watcher.hpp"

#include <system_error>

#include "diagnostics/report.hpp"
#include "platform/process.hpp"

namespace cukiln::detail {

Watcher::~Watcher() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->quit = true;
  }
  shared_->events->wake();
  thread_.get_id() == std::this_thread::get_id() ? thread_.detach() : thread_.join();
}

void Watcher::attend(const std::shared_ptr<Follower>& follower) {
  const std::lock_guard starting(mutex_);
  if (!thread_.joinable()) {
    shared_ = std::make_shared<Shared>();
    try {
      thread_ = background_thread([shared = shared_] { shared->run(); });
    } catch (const std::system_error& error) {
      fail(code::resource_limit,
           fmt::format("cannot start a thread to watch the files: {}", error.code().message()),
           "raise the limit on threads, or turn reloading off");
    }
  }
  const std::lock_guard lock(shared_->mutex);
  shared_->followers.insert(follower);
  shared_->events->wake();
}

void Watcher::Shared::run() {
  using Clock = Follower::Clock;
  constexpr Clock::duration poll_interval = std::chrono::milliseconds(250);
  auto next_poll = Clock::now() + poll_interval;
  for (auto deadline = Clock::now();;) {
    const auto news = events->wait_until(deadline);
    std::unique_lock lock(mutex);
    if (quit) return;
    std::erase_if(followers, [](const auto& follower) { return follower->has_stopped(); });
    const std::vector all(followers.begin(), followers.end());
    lock.unlock();

    for (const auto& follower : all) {
      for (const auto& event : news) follower->hear(event);
    }
    if (const auto start = Clock::now(); start >= next_poll) {
      for (const auto& follower : all) follower->poll();
      // Polls read the files, as time stamps can be coarse or cached. They get 1% of a core.
      next_poll = start + std::max(poll_interval, 100 * (Clock::now() - start));
    }
    deadline = all.empty() ? Clock::time_point::max() : next_poll;
    std::set<int> directories;
    for (const auto& follower : all) {
      if (!follower->has_stopped()) deadline = std::min(deadline, follower->step(events));
      for (const auto& entry : follower->entries()) directories.insert(entry.first);
    }
    events->keep_only(directories);
  }
}

}  // namespace cukiln::detail
