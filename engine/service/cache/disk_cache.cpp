#include "service/cache/disk_cache.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"
#include "platform/checksum.hpp"
#include "platform/digest.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "platform/replace_file.hpp"
#include "service/codec.hpp"

namespace cukiln::detail {
namespace {

using CacheFile = PrivateDirectory::Entry;

constexpr std::string_view entry_kind = "cukiln cache entry\n";
constexpr std::uint32_t entry_version = 1;
constexpr auto lock_name = "lock";

std::string cache_root(const CacheOptions& options) {
  if (!options.directory.empty()) return options.directory;
  if (auto named = environment("CUKILN_CACHE_DIR"); !named.empty()) return named;
  if (const auto base = environment("XDG_CACHE_HOME"); base.starts_with('/'))
    return base + "/cukiln";
  const auto home = environment("HOME");
  return home.empty() ? "" : home + "/.cache/cukiln";
}

std::string entry_name(const std::string& key, std::size_t variant) {
  return fmt::format("{}.{}", key, variant);
}

bool is_partial(const CacheFile& file) {
  return file.name.ends_with(partial_ending);
}

/// Entries, and what a writer that died has left of one.
std::vector<CacheFile> our_files(const PrivateDirectory& directory) {
  auto files = directory.entries();
  std::erase_if(files, [](const CacheFile& file) {
    const auto& name = file.name;
    return name.find_first_not_of("0123456789abcdef") != digest_size || name[digest_size] != '.' ||
           !is_digit(name[digest_size + 1]) ||
           (name.size() != digest_size + 2 && !is_partial(file));
  });
  return files;
}

std::size_t in_blocks(std::size_t bytes) {
  return (bytes + 4095) / 4096 * 4096;
}

/// Removes what was used longest ago until `wanted` bytes are left, and returns how many are.
std::size_t shrink(const PrivateDirectory& directory, std::size_t wanted) {
  auto files = our_files(directory);
  std::sort(files.begin(), files.end(),
            [](const CacheFile& a, const CacheFile& b) { return a.used < b.used; });
  std::size_t total = 0;
  for (const auto& file : files) total += in_blocks(file.size);
  const auto abandoned = std::chrono::system_clock::now() - std::chrono::minutes(10);
  for (const auto& file : files) {
    if ((is_partial(file) ? file.used < abandoned : total > wanted) && directory.remove(file.name))
      total -= in_blocks(file.size);
  }
  return total;
}

}  // namespace

DiskCache::DiskCache(const CacheOptions& options) : limit_(options.disk_bytes) {
  if (const auto root = cache_root(options); !root.empty())
    path_ = fmt::format("{}/images-{}", absolute_path(root), user_id());
}

DiskCache::Hit DiskCache::find(const std::string& key, const BuildRequest& request) const {
  const PrivateDirectory directory(path_, false);
  for (std::size_t variant = 0; directory && variant < variants_kept; ++variant) {
    const auto name = entry_name(key, variant);
    const auto file = directory.read(name);
    if (!file) continue;
    // With the key in its frame, an entry that is copied to another name is no entry.
    const auto entry = checked_content(std::string(entry_kind) + key, *file);
    auto result = entry && entry->version == entry_version ? decode<BuildResult>(entry->content)
                                                           : std::nullopt;
    if (!result || !result->image) {
      directory.remove(name);
    } else if (result->serves(request)) {
      directory.touch(name);
      return {std::make_shared<const BuildResult>(std::move(*result)), file->size()};
    }
  }
  return {};
}

ByteLock DiskCache::claim(const std::string& key, std::chrono::milliseconds patience) const {
  const auto position = 1 + parse_unsigned(key.substr(0, 15), 16).value_or(0);
  return {PrivateDirectory(path_, true).open(lock_name), static_cast<std::int64_t>(position),
          patience};
}

std::string DiskCache::store(const std::string& key, std::string_view result) const {
  const PrivateDirectory directory(path_, true);
  if (!directory) return directory.problem();
  const auto file = with_checksum(std::string(entry_kind) + key, entry_version, result);
  if (in_blocks(file.size()) > std::min(limit_, max_input_bytes)) return "the image is too large";
  make_room(directory, in_blocks(file.size()));

  std::vector<CacheFile> places;  // A free one counts as never used.
  for (std::size_t variant = 0; variant < variants_kept; ++variant) {
    const auto name = entry_name(key, variant);
    places.push_back(directory.find(name).value_or(CacheFile{name, 0, {}}));
  }
  const auto stalest = std::min_element(places.begin(), places.end(),
                                        [](auto& a, auto& b) { return a.used < b.used; });
  return directory.write(stalest->name, file);
}

// The sum is raised before the write, so a writer that dies leaves it too high, which only brings
// the next count forward. The directory is read only when the sum passes the limit or is lost.
void DiskCache::make_room(const PrivateDirectory& directory, std::size_t bytes) const {
  constexpr std::size_t digits = 20;
  const ByteLock lock(directory.open(lock_name), 0, std::chrono::seconds(1));
  const auto text = lock.file().read(0, digits);
  auto total = text.size() == digits ? parse_unsigned(text) : std::nullopt;
  if (!total || *total > limit_ - bytes)
    total = shrink(directory, std::min(limit_ - limit_ / 8, limit_ - bytes));
  lock.file().write(fmt::format("{:0{}}", *total + bytes, digits));
}

CacheInfo DiskCache::inspect(Purpose purpose) const {
  if (path_.empty()) {
    fail(code::file_error, "the cache has no directory, as HOME is not set",
         "set CUKILN_CACHE_DIR");
  }
  const auto refuse = [this](std::string_view cause) {
    fail({.code = code::file_error,
          .message = fmt::format("the cache's directory is not usable: {}", cause),
          .file = path_,
          .fix = "remove it, or set CUKILN_CACHE_DIR to a place of your own"});
  };
  const PrivateDirectory directory(path_, purpose == Purpose::write);
  if (!directory.problem().empty()) refuse(directory.problem());
  if (purpose == Purpose::write && !directory.open(lock_name)) refuse("it cannot be written to");
  CacheInfo info{path_};
  for (const auto& file : our_files(directory)) {
    if (purpose == Purpose::clear && !directory.remove(file.name) && directory.find(file.name))
      refuse("its files cannot be removed");
    info.entries += is_partial(file) ? 0 : 1;
    info.bytes += file.size;
  }
  return info;
}

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

CacheInfo cache_info(const CacheOptions& options) {
  return detail::DiskCache(options).inspect(detail::DiskCache::Purpose::read);
}

CacheInfo clear_cache(const CacheOptions& options) {
  return detail::DiskCache(options).inspect(detail::DiskCache::Purpose::clear);
}

}  // namespace cukiln::inline CUKILN_RELEASE
