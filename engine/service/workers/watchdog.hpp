#pragma once

#include <chrono>
#include <mutex>
#include <optional>

#include "service/workers/protocol.hpp"

namespace cukiln::detail {

/// A worker's own watch on its limits. The host watches them more closely, but may be stopped.
class Watchdog {
 public:
  void start(const WorkOrder& order);
  /// The worker may use its channel until `resume`, and that time does not count.
  void pause();
  void resume();

  /// For another thread. The limit that is passed, if any. Then `pause` never returns, and the
  /// caller must end the process.
  std::optional<message::Kind> check();

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  std::chrono::milliseconds time_limit_{};
  std::size_t memory_limit_ = 0;
  Clock::duration spent_{};
  std::optional<Clock::time_point> running_since_;
};

}  // namespace cukiln::detail
