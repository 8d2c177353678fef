#pragma once

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace cukiln::detail {

/// False if the kernel, or a sandbox, does not allow the call below.
inline bool prepare_barrier_on_all_threads() {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

/// Returns once each thread of the process has passed a full memory barrier.
inline void barrier_on_all_threads() {
  syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}

}  // namespace cukiln::detail
