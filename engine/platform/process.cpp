#include "platform/process.hpp"

#include <pthread.h>
#include <sched.h>

#include <cstdlib>
#include <sstream>

namespace cukiln::detail {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> environment_list(const char* name) {
  std::vector<std::string> entries;
  std::istringstream list(environment(name));
  for (std::string entry; std::getline(list, entry, ':');) {
    if (!entry.empty()) entries.push_back(entry);
  }
  return entries;
}

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

std::atomic<bool> ForkWatch::in_child_{false};

void ForkWatch::start() {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { in_child_ = true; });
}

}  // namespace cukiln::detail
