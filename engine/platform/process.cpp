#include "platform/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <sstream>

#include "diagnostics/report.hpp"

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

std::optional<bool> environment_flag(const char* name) {
  const auto setting = environment(name);
  if (setting.empty()) return std::nullopt;
  if (setting == "0" || setting == "1") return setting == "1";
  fail(code::invalid_option, fmt::format("{} is '{}'", name, setting), "set it to 1 or 0");
}

int process_id() {
  return getpid();
}

unsigned user_id() {
  return geteuid();
}

std::thread background_thread(std::function<void()> body) {
  struct Blocked {
    sigset_t before{};
    Blocked() {
      sigset_t all;
      sigfillset(&all);
      for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
      pthread_sigmask(SIG_BLOCK, &all, &before);
    }
    ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const blocked;
  return std::thread(std::move(body));
}

}  // namespace cukiln::detail
