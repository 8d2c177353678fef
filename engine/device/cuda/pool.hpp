#pragma once

#include <cstddef>
#include <mutex>

#include "device/cuda/driver.hpp"

namespace cukiln::detail::cuda {

/// One of the driver's stream-ordered pools, and a stream that does nothing but allocate from it
/// and free. That stream is never busy, so a wait for it makes new memory usable in every other.
///
/// The caller has entered the context, and is OutsideCapture. Safe to use from many threads.
class Pool {
 public:
  /// It keeps up to `spare_bytes` that are not in use.
  Pool(const Driver& driver, int device, std::size_t spare_bytes)
      : driver_(driver), device_(device), spare_bytes_(spare_bytes) {}

  Status allocate(void** address, std::size_t bytes);
  /// Later frees come after an event that has ended. That changes nothing but for
  /// compute-sanitizer, which takes no poll for a proof of order.
  void order_after(Event ended) const { driver_.cuStreamWaitEvent(stream_, ended, 0); }
  /// No work uses it any longer.
  void free(void* address, std::size_t bytes);
  /// Keeps nothing spare.
  void trim();
  /// What is still allocated stays so.
  void end();

 private:
  // Under the lock.
  Status open();
  Status wait();
  void trim_to(std::size_t bytes);

  const Driver& driver_;
  const int device_;
  const std::size_t spare_bytes_;
  std::mutex mutex_;
  MemoryPool pool_ = nullptr;
  Stream stream_ = nullptr;
  std::size_t used_ = 0;
  std::size_t most_used_ = 0;  // Since it was trimmed.
  std::size_t unseen_ = 0;     // Freed since the last wait.
};

}  // namespace cukiln::detail::cuda
