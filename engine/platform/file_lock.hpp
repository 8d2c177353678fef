#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "platform/fork.hpp"

/// Numbered locks in one file, against all other threads and processes, also over NFS. A number is
/// below 2^39.
namespace cukiln::detail {

/// Takes a lock if it is free. It lasts until the last copy of `file` is closed.
bool try_lock(const Descriptor& file, std::int64_t number);
/// The process that has a lock, perhaps on another machine; 0 if none has.
int holder_of(const Descriptor& file, std::int64_t number);

/// It goes when its holder does, however that ends, and no child of fork() has it.
class FileLock {
 public:
  /// Is asked whether to go on waiting for that process. It may throw.
  using Patience = std::function<bool(int holder)>;
  static Patience for_at_most(std::chrono::milliseconds time);

  FileLock() = default;
  /// Gives up at once where there are no locks.
  FileLock(const std::function<Descriptor()>& open, std::int64_t number, const Patience& patience);
  FileLock(FileLock&&) = default;
  FileLock& operator=(FileLock&&) = default;
  ~FileLock();

  /// Whether another held it first.
  bool waited() const { return waited_; }
  bool is_held() const { return is_held_; }
  const Descriptor& file() const { return file_.get(); }

 private:
  KeptDescriptor file_;
  bool waited_ = false;
  bool is_held_ = false;
};

}  // namespace cukiln::detail
