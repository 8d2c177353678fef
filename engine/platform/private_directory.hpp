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

  /// One that the user has named for reading may be another's, if only that one can write to it.
  enum class Use { write, create, read };

  PrivateDirectory(const std::string& path, Use use);

  explicit operator bool() const { return static_cast<bool>(directory_); }
  /// Why it is not open. Empty if it is just not there, and was not to be created.
  const std::string& problem() const { return problem_; }

  std::optional<std::string> read(const std::string& name) const;
  Descriptor open_to_read(const std::string& name) const;
  /// Marks a file as used now, to within a minute.
  void touch(const std::string& name) const;
  /// Readers see the old content or the new. Until then the file's name ends in ".partial".
  /// Returns why it failed, or nothing.
  std::string write(const std::string& name, std::string_view content) const;
  bool remove(const std::string& name) const;
  std::optional<Entry> find(const std::string& name) const;
  /// The regular files.
  std::vector<Entry> entries() const;
  /// On its file system, for this user.
  std::uint64_t free_bytes() const;
  /// For reading, writing and locking. It is created if need be.
  Descriptor open(const std::string& name) const;

 private:
  Descriptor directory_;
  std::string problem_;
};

}  // namespace cukiln::detail
