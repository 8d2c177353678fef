#include "platform/host_memory.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace cukiln::detail {

bool is_host_memory(std::uint64_t address) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  // The kernel reads it, and refuses where a signal would come. A sanitizer would object to
  // write().
  const bool is_readable = syscall(SYS_write, ends[1], address, 1) == 1;
  for (const int end : ends) close(end);
  return is_readable;
}

}  // namespace cukiln::detail
