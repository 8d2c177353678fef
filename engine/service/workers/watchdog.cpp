#include "service/workers/watchdog.hpp"

#include <utility>

#include "platform/process.hpp"
#include "platform/resources.hpp"

namespace cukiln::detail {

void Watchdog::start(const WorkOrder& order) {
  const std::lock_guard lock(mutex_);
  time_limit_ = std::chrono::milliseconds(order.milliseconds);
  memory_limit_ = order.memory_bytes;
  spent_ = {};
  running_since_ = Clock::now();
}

void Watchdog::pause() {
  const std::lock_guard lock(mutex_);
  if (const auto since = std::exchange(running_since_, std::nullopt))
    spent_ += Clock::now() - *since;
}

void Watchdog::resume() {
  const std::lock_guard lock(mutex_);
  running_since_ = Clock::now();
}

std::optional<message::Kind> Watchdog::check() {
  std::unique_lock lock(mutex_);
  if (!running_since_) return std::nullopt;
  const auto spent = spent_ + (Clock::now() - *running_since_);
  const bool is_late = time_limit_.count() > 0 && spent > time_limit_;
  const bool is_large = memory_limit_ > 0 && resident_bytes_of(process_id()) > memory_limit_;
  if (!is_late && !is_large) return std::nullopt;
  lock.release();
  return is_late ? message::out_of_time : message::out_of_memory;
}

}  // namespace cukiln::detail
