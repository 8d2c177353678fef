#pragma once

#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "reload/follower.hpp"

namespace cukiln::detail {

/// One thread that drives any number of followers. It starts with the first.
class Watcher {
 public:
  Watcher() = default;
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  /// All the followers must have been stopped. It may be called from a listener.
  ~Watcher();

  /// Drives `follower` from now until it stops, and has it take a step.
  void attend(const std::shared_ptr<Follower>& follower);

 private:
  struct Shared {
    std::shared_ptr<FileEvents> events = std::make_shared<FileEvents>();
    std::mutex mutex;
    std::set<std::shared_ptr<Follower>> followers;
    bool quit = false;

    void run();
  };

  std::mutex mutex_;
  std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace cukiln::detail
