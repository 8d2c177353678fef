#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cukiln/export.h"

namespace cukiln::inline CUKILN_RELEASE {

struct CacheOptions {
  /// Default: CUKILN_CACHE (1 or 0), else on.
  std::optional<bool> enabled{};
  /// Default: CUKILN_CACHE_DIR, else $XDG_CACHE_HOME/cukiln, else ~/.cache/cukiln.
  std::string directory{};
  /// Beyond these, what was used longest ago goes. 0 turns that half of the cache off.
  std::size_t memory_bytes = std::size_t{128} << 20;
  std::size_t disk_bytes = std::size_t{2} << 30;
  /// Whether precompiled headers are kept on disk. Default: CUKILN_CACHE_HEADERS (1 or 0), else on.
  std::optional<bool> headers{};
  /// More cache directories, which are searched after the own one and never written to.
  /// Default: those in CUKILN_CACHE_READ_ONLY, with colons between them.
  std::vector<std::string> read_only{};
  /// Adds each request to this file, for `warm_cache`. Default: CUKILN_CACHE_RECORD.
  std::string record{};
};

/// What became of the compiles of one Engine or Compiler.
struct CacheCounts {
  std::size_t memory_hits = 0;  ///< With those that shared a compile in flight.
  std::size_t disk_hits = 0;
  std::size_t misses = 0;  ///< The compiler ran, with success or not.
};

struct CacheInfo {
  std::string directory{};  ///< The user's own folder within CacheOptions::directory.
  std::size_t entries = 0;  ///< Images.
  std::size_t bytes = 0;
  std::size_t headers = 0;  ///< Precompiled ones.
};

/// A request that had to be compiled.
struct CacheMiss {
  std::string source{};
  std::string target{};
  std::string reason{};  ///< How it differs from the nearest entry that was there.
};

/// What the cache holds on disk. Throws if its directory is there and cannot be used.
CUKILN_API CacheInfo cache_info(const CacheOptions& options = {});
/// Removes the entries on disk and no other file, and tells what it removed.
CUKILN_API CacheInfo clear_cache(const CacheOptions& options = {});
/// The last 20 requests that were compiled into the cache on disk, the latest first. With `source`,
/// only those whose source's name ends so.
CUKILN_API std::vector<CacheMiss> cache_misses(const CacheOptions& options = {},
                                               const std::string& source = {});

}  // namespace cukiln::inline CUKILN_RELEASE
