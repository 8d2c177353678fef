#include "platform/file_lock.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "platform/host_call.hpp"

namespace cukiln::detail {
namespace {

/// The kernel does not say who has this kind of lock, but it does give its range. So the length is
/// the holder's process number, which has at most 22 bits.
struct flock range_of_lock(std::int64_t number) {
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_start = number << 23;
  range.l_len = process_id();
  return range;
}

}  // namespace

bool try_lock(const Descriptor& file, std::int64_t number) {
  auto range = range_of_lock(number);
  return fcntl(file.number(), F_OFD_SETLK, &range) == 0;
}

int holder_of(const Descriptor& file, std::int64_t number) {
  auto range = range_of_lock(number);
  const bool is_held = fcntl(file.number(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
  return is_held ? static_cast<int>(range.l_len) : 0;
}

FileLock::Patience FileLock::for_at_most(std::chrono::milliseconds time) {
  using Clock = std::chrono::steady_clock;
  return [end = Clock::now() + time](int) { return Clock::now() < end; };
}

FileLock::FileLock(const std::function<Descriptor()>& open, std::int64_t number,
                   const Patience& patience)
    : file_(open) {
  using namespace std::chrono_literals;
  // A blocking wait could not be given up, should the holder be stopped.
  for (auto pause = 1ms; !try_lock(file(), number); pause += 1ms) {
    if (errno != EAGAIN && errno != EACCES) return;
    waited_ = true;
    if (!patience(holder_of(file(), number))) return;
    std::this_thread::sleep_for(std::min(pause, wait_step));
  }
  is_held_ = true;
}

// Closing is not enough: a program that the host is spawning has the descriptor too.
FileLock::~FileLock() {
  struct flock all {};
  all.l_type = F_UNLCK;
  if (file()) fcntl(file().number(), F_OFD_SETLK, &all);
}

}  // namespace cukiln::detail
