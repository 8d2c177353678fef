#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cukiln/cache.hpp"
#include "platform/private_directory.hpp"

namespace cukiln::detail {

/// One request gives different results as its headers and its GPU differ. So many are kept of each.
inline constexpr std::size_t variants_kept = 4;

enum class EntryKind { image, header };

/// Its numbered locks: one for the sum of the sizes, one for each process that may precompile, and
/// one for each key.
inline constexpr auto lock_file = "lock";
inline constexpr std::int64_t first_maker_lock = 1;
inline constexpr std::int64_t most_makers = 16;
std::int64_t lock_number_of(const std::string& key);

/// The folders of the disk cache. Each has a file for each image, named KEY.VARIANT, and one for
/// each precompiled header, KEY.VARIANT.pch. The lock file holds the sum of their sizes.
struct CachePlaces {
  using File = PrivateDirectory::Entry;

  /// `options` are `resolved`.
  static CachePlaces of(const CacheOptions& options);

  static std::string name_of(const std::string& key, std::size_t variant, EntryKind kind);
  /// Entries, and what a writer that died has left of one.
  static std::vector<File> files_in(const PrivateDirectory& directory);
  static bool is_whole(const File& file, EntryKind kind);

  bool can_store() const { return !own.empty() && limit > 0; }
  /// The own folder, if it is used, and then the read-only ones.
  std::vector<std::string> searched() const;
  PrivateDirectory open(const std::string& folder) const;
  /// Precompiled headers get half of the limit, so that they never push out all the images.
  bool has_room_for(std::size_t bytes, EntryKind kind) const;
  /// In place of the variant that was used longest ago. Returns why it is not stored, or nothing.
  std::string store(const PrivateDirectory& directory, const std::string& key, EntryKind kind,
                    std::string_view content) const;

  enum class Purpose { read, write, clear };
  /// Throws `file-error` if the own folder does not serve that purpose.
  CacheInfo inspect(Purpose purpose) const;

  std::string own{};  ///< Empty if there is nowhere to keep it.
  std::size_t limit = 0;
  std::vector<std::string> read_only{};
};

/// With the environment's defaults, and absolute paths.
CacheOptions resolved(CacheOptions options);

}  // namespace cukiln::detail
