#include "service/workers/concurrency_limit.hpp"

#include <algorithm>

#include "platform/process.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail {
namespace {

thread_local int places_held = 0;

}  // namespace

unsigned workers_for(const Resources& resources) {
  constexpr auto bytes_each = std::uint64_t{768} << 20;  // For CUB, with its precompiled header.
  return std::max<std::uint64_t>(std::min(resources.cores, resources.memory_bytes / bytes_each), 1);
}

ConcurrencyLimit& ConcurrencyLimit::of_process() {
  static auto& limit = process_static<PerProcess<ConcurrencyLimit>>();
  return limit.get();
}

unsigned ConcurrencyLimit::count() {
  const std::lock_guard lock(mutex_);
  return count_while_locked();
}

unsigned ConcurrencyLimit::count_while_locked() {
  if (!count_) count_ = workers_for(usable_resources(usable_cores()));
  return *count_;
}

void ConcurrencyLimit::lock() {
  std::unique_lock lock(mutex_);
  vacated_.wait(lock,
                [this] { return taken_ == 0 || places_held > 0 || taken_ < count_while_locked(); });
  ++taken_;
  ++places_held;
}

void ConcurrencyLimit::unlock() {
  const std::lock_guard lock(mutex_);
  --taken_;
  --places_held;
  vacated_.notify_one();
}

}  // namespace cukiln::detail
