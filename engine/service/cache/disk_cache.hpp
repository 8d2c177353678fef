#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "cukiln/cache.hpp"
#include "platform/private_directory.hpp"
#include "service/cache/memory_cache.hpp"

namespace cukiln::detail {

/// A file for each result, named KEY.VARIANT. The file "lock" holds the sum of their sizes, and has
/// a byte to lock for each key. Safe to use from many threads and processes.
class DiskCache {
 public:
  struct Hit {
    SharedResult result{};  ///< Null for a miss.
    std::size_t bytes = 0;
  };

  explicit DiskCache(const CacheOptions& options);

  /// Empty if there is nowhere to keep it.
  const std::string& path() const { return path_; }

  Hit find(const std::string& key, const BuildRequest& request) const;
  /// The right to compile `key`. Waits for whoever has it, for at most `patience`.
  ByteLock claim(const std::string& key, std::chrono::milliseconds patience) const;
  /// `result` is encoded. Returns why it is not stored, or nothing.
  std::string store(const std::string& key, std::string_view result) const;

  enum class Purpose { read, write, clear };
  /// Throws `file-error` if the directory does not serve that purpose.
  CacheInfo inspect(Purpose purpose) const;

 private:
  void make_room(const PrivateDirectory& directory, std::size_t bytes) const;

  std::string path_;
  std::size_t limit_;
};

}  // namespace cukiln::detail
