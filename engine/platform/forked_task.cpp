#include "platform/forked_task.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

namespace cukiln::detail {

ForkedTask::ForkedTask(const std::function<std::string()>& work) {
  const int parent = getpid();
  process_ = fork();
  if (process_ != 0) return;
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
  try {
    _exit(result_.write(work()) ? 0 : 1);
  } catch (...) {
    _exit(1);
  }
}

ForkedTask::~ForkedTask() {
  if (process_ > 0) kill(process_, SIGKILL);
  wait();
}

bool ForkedTask::wait() {
  const int process = std::exchange(process_, -1);
  if (process <= 0) return false;
  int status = -1;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

std::optional<std::string> ForkedTask::finish() {
  return wait() ? std::optional(result_.read(0, result_.size())) : std::nullopt;
}

}  // namespace cukiln::detail
