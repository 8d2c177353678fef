#pragma once

#include <mutex>
#include <shared_mutex>

namespace cukiln::detail {

/// A shared mutex whose readers cannot keep a writer waiting for ever. Neither side may nest.
class FairMutex {
 public:
  void lock() {
    const std::lock_guard in_line(queue_);
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }
  void lock_shared() {
    const std::lock_guard in_line(queue_);
    mutex_.lock_shared();
  }
  void unlock_shared() { mutex_.unlock_shared(); }

 private:
  std::mutex queue_;
  std::shared_mutex mutex_;
};

}  // namespace cukiln::detail
