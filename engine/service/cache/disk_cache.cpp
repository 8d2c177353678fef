#include "service/cache/disk_cache.hpp"

#include "platform/checksum.hpp"
#include "service/codec.hpp"

namespace cukiln::detail {
namespace {

/// With the key in its frame, an entry that is copied to another name is no entry.
std::string kind_of_entry(const std::string& key) {
  return "cukiln cache entry\n" + key;
}

constexpr std::uint32_t entry_version = 2;

}  // namespace

std::optional<BuildResult> DiskCache::decode_entry(const std::string& key, std::string_view file) {
  const auto entry = checked_content(kind_of_entry(key), file);
  if (!entry || entry->version != entry_version) return std::nullopt;
  auto result = decode<BuildResult>(entry->content);
  return result && result->image ? std::move(result) : std::nullopt;
}

DiskCache::Hit DiskCache::find(const std::string& key, const BuildRequest& request,
                               const std::string& settings) const {
  for (const auto& folder : places_.searched()) {
    const bool is_own = folder == places_.own;
    for (std::size_t variant = 0; variant < variants_kept; ++variant) {
      const auto name = CachePlaces::name_of(key, variant, EntryKind::image);
      // It is not kept open, as the check calls the host.
      const auto file = places_.open(folder).read(name);
      if (!file) continue;
      auto result = decode_entry(key, *file);
      if (!result) {
        if (is_own) places_.open(folder).remove(name);
      } else if ((!result->depends_on_settings || result->summary.settings == settings) &&
                 result->serves(request)) {
        if (is_own) places_.open(folder).touch(name);
        return {std::make_shared<const BuildResult>(std::move(*result)), file->size()};
      }
    }
  }
  return {};
}

FileLock DiskCache::claim(const std::string& key, const FileLock::Patience& patience) const {
  const auto open = [this] {
    return PrivateDirectory(places_.own, PrivateDirectory::Use::create).open(lock_file);
  };
  return {open, lock_number_of(key), patience};
}

std::string DiskCache::store(const std::string& key, std::string_view result) const {
  return places_.store({places_.own, PrivateDirectory::Use::create}, key, EntryKind::image,
                       with_checksum(kind_of_entry(key), entry_version, result));
}

}  // namespace cukiln::detail
