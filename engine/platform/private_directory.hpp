#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/descriptor.hpp"

namespace cukiln::detail {

/// A directory that is the user's own and that nobody else can write to. It is held open, so what
/// was checked is what is used.
class PrivateDirectory {
 public:
  struct Entry {
    std::string name;
    std::uint64_t size;
    std::chrono::system_clock::time_point used;
  };

  PrivateDirectory(const std::string& path, bool create);

  explicit operator bool() const { return static_cast<bool>(directory_); }
  /// Why it is not open. Empty if it is just not there, and was not to be created.
  const std::string& problem() const { return problem_; }

  std::optional<std::string> read(const std::string& name) const;
  /// Marks a file as used now, to within a minute.
  void touch(const std::string& name) const;
  /// Readers see the old content or the new. Until then the file's name ends in ".partial".
  /// Returns why it failed, or nothing.
  std::string write(const std::string& name, std::string_view content) const;
  bool remove(const std::string& name) const;
  std::optional<Entry> find(const std::string& name) const;
  /// The regular files.
  std::vector<Entry> entries() const;
  /// For reading, writing and locking. It is created if need be.
  Descriptor open(const std::string& name) const;

 private:
  Descriptor directory_;
  std::string problem_;
};

/// A lock on one byte of a file, against all other threads and processes, also over NFS. It goes
/// when its holder does, however that ends.
class ByteLock {
 public:
  ByteLock() = default;
  /// Gives up after `patience`, and at once where there are no locks.
  ByteLock(Descriptor file, std::int64_t position, std::chrono::milliseconds patience);
  ByteLock(ByteLock&&) = default;
  ByteLock& operator=(ByteLock&&) = default;
  ~ByteLock();

  /// Whether another held it first.
  bool waited() const { return waited_; }
  bool is_held() const { return is_held_; }
  const Descriptor& file() const { return file_; }

 private:
  Descriptor file_;
  bool waited_ = false;
  bool is_held_ = false;
};

}  // namespace cukiln::detail
