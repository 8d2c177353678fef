#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "platform/file_lock.hpp"
#include "service/cache/memory_cache.hpp"

namespace cukiln::detail {

/// The images on disk. Safe to use from many threads and processes.
class DiskCache {
 public:
  struct Hit {
    SharedResult result{};  ///< Null for a miss.
    std::size_t bytes = 0;
  };

  explicit DiskCache(CachePlaces places) : places_(std::move(places)) {}
  const CachePlaces& places() const { return places_; }

  /// `settings` is a digest of the ToolSettings.
  Hit find(const std::string& key, const BuildRequest& request, const std::string& settings) const;
  /// The right to compile `key`.
  FileLock claim(const std::string& key, const FileLock::Patience& patience) const;
  /// `result` is encoded. Returns why it is not stored, or nothing.
  std::string store(const std::string& key, std::string_view result) const;

  /// Nothing if the file is damaged, or is not the entry for that key.
  static std::optional<BuildResult> decode_entry(const std::string& key, std::string_view file);

 private:
  CachePlaces places_;
};

}  // namespace cukiln::detail
