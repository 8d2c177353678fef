#pragma once

#include "cukiln/export.h"

namespace cukiln::inline CUKILN_RELEASE {

/// Lets a host end a long call, as for Ctrl-C. While one lives, the thread that made it calls
/// `check` every 20 ms or so as it waits for a compile or a future, or emulates a kernel. If
/// `check` throws, the compile or the kernel ends, and the call throws the same. `check` must not
/// use cukiln, nor throw its `Error`.
///
/// The innermost one counts, and null turns checking off.
class CUKILN_API InterruptCheck {
 public:
  explicit InterruptCheck(void (*check)()) noexcept;
  ~InterruptCheck();
  InterruptCheck(const InterruptCheck&) = delete;
  InterruptCheck& operator=(const InterruptCheck&) = delete;

 private:
  void (*outer_)();
};

}  // namespace cukiln::inline CUKILN_RELEASE
