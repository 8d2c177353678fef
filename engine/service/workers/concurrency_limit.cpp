#include "service/workers/concurrency_limit.hpp"

#include <algorithm>

#include "platform/fork.hpp"
#include "platform/host_call.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail {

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

void ConcurrencyLimit::lock(const CompileControl& control) {
  std::unique_lock lock(mutex_);
  control.throw_if_stopped();
  while (taken_ > 0 && taken_ >= count_while_locked() + HostCall::stalled()) {
    vacated_.wait_for(lock, wait_step);
    control.throw_if_stopped();
  }
  ++taken_;
}

void ConcurrencyLimit::unlock() {
  const std::lock_guard lock(mutex_);
  --taken_;
  vacated_.notify_one();
}

}  // namespace cukiln::detail
