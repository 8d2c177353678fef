#include "platform/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "platform/resources.hpp"

namespace cukiln::detail {
namespace {

/// Both lists as one, with a null at its end.
std::vector<char*> list_for_exec(std::vector<std::string>& first, char** rest = nullptr) {
  std::vector<char*> list(first.size());
  std::transform(first.begin(), first.end(), list.begin(),
                 [](std::string& word) { return word.data(); });
  for (; rest != nullptr && *rest != nullptr; ++rest) list.push_back(*rest);
  list.push_back(nullptr);
  return list;
}

/// Returns 0, or the error.
int spawn(const std::vector<char*>& words, const std::vector<char*>& variables, int input,
          int output, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  const int error =
      posix_spawn(&pid, words[0], &actions, &attributes, words.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

Child::Child(std::vector<std::string> command, std::vector<std::string> variables) {
  const auto checked = [](Descriptor made) {
    if (made) made = above_standard_streams(std::move(made));
    if (!made) throw std::system_error(errno, std::generic_category());
    return made;
  };
  output_ = KeptDescriptor([&] { return checked(Descriptor::memory_file()); });
  Descriptor theirs;
  channel_ = Channel(KeptDescriptor([&] {
    std::array ends{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    Descriptor ours(ends[0]);
    theirs = checked(Descriptor(ends[1]));
    return checked(std::move(ours));
  }));
  if (const int error = spawn(list_for_exec(command), list_for_exec(variables, environ),
                              theirs.number(), output_.get().number(), pid_);
      error != 0)
    throw std::system_error(error, std::generic_category());
}

bool Child::is_alive() const {
  siginfo_t ended{};
  return waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0;
}

std::size_t Child::resident_bytes() const {
  return resident_bytes_of(pid_);
}

std::string Child::take_output() {
  constexpr std::size_t most = 65536;
  const auto& output = output_.get();
  const auto start = std::exchange(output_taken_, output.size());
  return output.read(start, std::min(output_taken_ - start, most));
}

int Child::ending_signal() {
  // Its files close a moment before it can be waited for.
  for (int tries = 0; pid_ != 0 && tries < 1000; ++tries) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0) {
      pid_ = 0;
      return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return 0;
}

void Child::stop() {
  // If the host has reaped it, its number may be another process's by now.
  if (pid_ == 0 || waitpid(pid_, nullptr, WNOHANG) != 0) return;
  kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

const Channel& attach_to_host(std::function<void()> tick) {
  closefrom(STDERR_FILENO + 1);
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  std::signal(SIGXFSZ, SIG_IGN);
  Descriptor(open("/proc/self/oom_score_adj", O_WRONLY)).write("1000");

  static const Channel channel{KeptDescriptor([] { return Descriptor(dup(STDIN_FILENO)); })};
  dup2(STDOUT_FILENO, STDIN_FILENO);
  // PR_SET_PDEATHSIG would fire when the thread that spawned us ends. The socket alone is not
  // enough either, as a copy of the host may keep it open.
  std::thread([host = getppid(), tick = std::move(tick)] {
    while (getppid() == host && !channel.closes(std::chrono::milliseconds(100))) tick();
    _exit(0);
  }).detach();
  return channel;
}

}  // namespace cukiln::detail
