#include "platform/host_call.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include "platform/fork.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail {
namespace {

struct HostCalls {
  struct Call {
    std::thread::id thread = std::this_thread::get_id();
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

    bool is_own() const { return thread == std::this_thread::get_id(); }
  };

  static HostCalls& of_process() {
    static auto& calls = process_static<PerProcess<HostCalls>>();
    return calls.get();
  }

  std::mutex mutex;
  std::map<const HostCall*, Call> running;
};

}  // namespace

HostCall::HostCall() {
  auto& [mutex, running] = HostCalls::of_process();
  const std::lock_guard lock(mutex);
  running.try_emplace(this);
}

HostCall::~HostCall() {
  auto& [mutex, running] = HostCalls::of_process();
  const std::lock_guard lock(mutex);
  running.erase(this);
}

unsigned HostCall::stalled() {
  const auto long_ago = std::chrono::steady_clock::now() - std::chrono::seconds(1);
  auto& [mutex, running] = HostCalls::of_process();
  const std::lock_guard lock(mutex);
  return std::count_if(running.begin(), running.end(), [long_ago](const auto& entry) {
    return entry.second.is_own() || entry.second.start < long_ago;
  });
}

bool HostCall::is_on_this_thread() {
  auto& [mutex, running] = HostCalls::of_process();
  const std::lock_guard lock(mutex);
  return std::any_of(running.begin(), running.end(),
                     [](const auto& entry) { return entry.second.is_own(); });
}

}  // namespace cukiln::detail
