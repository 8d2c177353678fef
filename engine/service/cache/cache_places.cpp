#include "service/cache/cache_places.hpp"

#include <algorithm>

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/digest.hpp"
#include "platform/file_lock.hpp"
#include "platform/files.hpp"
#include "platform/replace_file.hpp"

namespace cukiln::detail {
namespace {

using CacheFile = CachePlaces::File;

constexpr std::string_view header_ending = ".pch";

std::string default_cache_root() {
  if (auto named = environment("CUKILN_CACHE_DIR"); !named.empty()) return named;
  if (const auto base = environment("XDG_CACHE_HOME"); base.starts_with('/'))
    return base + "/cukiln";
  const auto home = environment("HOME");
  return home.empty() ? "" : home + "/.cache/cukiln";
}

bool is_partial(const CacheFile& file) {
  return file.name.ends_with(partial_ending);
}

std::size_t in_blocks(std::size_t bytes) {
  return (bytes + 4095) / 4096 * 4096;
}

/// Removes those that were used longest ago until `wanted` bytes are left, and returns how many
/// are.
std::size_t shrink(const PrivateDirectory& directory, std::vector<CacheFile> files,
                   std::size_t wanted) {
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

// The sum is raised before the write, so a writer that dies leaves it too high, which only brings
// the next count forward. The directory is read only when the sum passes the limit or is lost.
void make_room(const PrivateDirectory& directory, std::size_t bytes, std::size_t limit,
               EntryKind kind) {
  constexpr std::size_t digits = 20;
  const FileLock lock([&directory] { return directory.open(lock_file); }, 0,
                      FileLock::for_at_most(std::chrono::seconds(1)));
  const auto text = lock.file().read(0, digits);
  auto total = text.size() == digits ? parse_unsigned(text) : std::nullopt;
  if (kind == EntryKind::header) {
    auto headers = CachePlaces::files_in(directory);
    std::erase_if(headers,
                  [](const CacheFile& file) { return !contains(file.name, header_ending); });
    shrink(directory, std::move(headers), limit / 2 - bytes);
    total.reset();
  }
  if (!total || *total > limit - bytes)
    total = shrink(directory, CachePlaces::files_in(directory),
                   std::min(limit - limit / 8, limit - bytes));
  lock.file().write(fmt::format("{:0{}}", *total + bytes, digits));
}

}  // namespace

std::int64_t lock_number_of(const std::string& key) {
  const auto bits = parse_unsigned(key.substr(0, 9), 16).value_or(0);
  return first_maker_lock + most_makers + static_cast<std::int64_t>(bits);
}

CacheOptions resolved(CacheOptions options) {
  if (!options.enabled) options.enabled = environment_flag("CUKILN_CACHE").value_or(true);
  if (!options.headers) options.headers = environment_flag("CUKILN_CACHE_HEADERS").value_or(true);
  if (options.directory.empty()) options.directory = default_cache_root();
  if (options.read_only.empty()) options.read_only = environment_list("CUKILN_CACHE_READ_ONLY");
  if (options.record.empty()) options.record = environment("CUKILN_CACHE_RECORD");
  for (auto* path : {&options.directory, &options.record}) {
    if (!path->empty()) *path = absolute_path(*path);
  }
  for (auto& path : options.read_only) path = absolute_path(path);
  return options;
}

CachePlaces CachePlaces::of(const CacheOptions& options) {
  CachePlaces places{.limit = options.disk_bytes};
  if (!options.directory.empty())
    places.own = fmt::format("{}/images-{}", options.directory, user_id());
  for (const auto& root : options.read_only) {
    for (auto& folder : find_paths(root, "images-*")) {
      if (folder != places.own) places.read_only.push_back(std::move(folder));
    }
  }
  return places;
}

std::string CachePlaces::name_of(const std::string& key, std::size_t variant, EntryKind kind) {
  return fmt::format("{}.{}{}", key, variant, kind == EntryKind::header ? header_ending : "");
}

std::vector<CacheFile> CachePlaces::files_in(const PrivateDirectory& directory) {
  auto files = directory.entries();
  std::erase_if(files, [](const CacheFile& file) {
    const auto& name = file.name;
    return name.find_first_not_of("0123456789abcdef") != digest_size || name[digest_size] != '.' ||
           !is_digit(name[digest_size + 1]) ||
           !(is_whole(file, EntryKind::image) || is_whole(file, EntryKind::header) ||
             is_partial(file));
  });
  return files;
}

bool CachePlaces::is_whole(const File& file, EntryKind kind) {
  return file.name.substr(digest_size + 2) == (kind == EntryKind::header ? header_ending : "");
}

std::vector<std::string> CachePlaces::searched() const {
  auto folders = read_only;
  if (can_store()) folders.insert(folders.begin(), own);
  return folders;
}

PrivateDirectory CachePlaces::open(const std::string& folder) const {
  return {folder, folder == own ? PrivateDirectory::Use::write : PrivateDirectory::Use::read};
}

bool CachePlaces::has_room_for(std::size_t bytes, EntryKind kind) const {
  return in_blocks(bytes) <=
         (kind == EntryKind::header ? limit / 2 : std::min(limit, max_input_bytes));
}

std::string CachePlaces::store(const PrivateDirectory& directory, const std::string& key,
                               EntryKind kind, std::string_view content) const {
  if (!directory) return directory.problem();
  if (!has_room_for(content.size(), kind)) return "the image is too large";
  make_room(directory, in_blocks(content.size()), limit, kind);

  std::vector<CacheFile> variants;  // A free one counts as never used.
  for (std::size_t variant = 0; variant < variants_kept; ++variant) {
    const auto name = name_of(key, variant, kind);
    variants.push_back(directory.find(name).value_or(CacheFile{name, 0, {}}));
  }
  const auto stalest = std::min_element(variants.begin(), variants.end(),
                                        [](auto& a, auto& b) { return a.used < b.used; });
  return directory.write(stalest->name, content);
}

CacheInfo CachePlaces::inspect(Purpose purpose) const {
  if (own.empty()) {
    fail(code::file_error, "the cache has no directory, as HOME is not set",
         "set CUKILN_CACHE_DIR");
  }
  const auto refuse = [this](std::string_view cause) {
    fail({.code = code::file_error,
          .message = fmt::format("the cache's directory is not usable: {}", cause),
          .file = own,
          .fix = "remove it, or set CUKILN_CACHE_DIR to a place of your own"});
  };
  using Use = PrivateDirectory::Use;
  const PrivateDirectory directory(own, purpose == Purpose::write ? Use::create : Use::write);
  if (!directory.problem().empty()) refuse(directory.problem());
  if (purpose == Purpose::write && !directory.open(lock_file)) refuse("it cannot be written to");
  CacheInfo info{own};
  for (const auto& file : files_in(directory)) {
    if (purpose == Purpose::clear && !directory.remove(file.name) && directory.find(file.name))
      refuse("its files cannot be removed");
    info.entries += is_whole(file, EntryKind::image) ? 1 : 0;
    info.headers += is_whole(file, EntryKind::header) ? 1 : 0;
    info.bytes += file.size;
  }
  return info;
}

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

CacheInfo cache_info(const CacheOptions& options) {
  return detail::CachePlaces::of(detail::resolved(options))
      .inspect(detail::CachePlaces::Purpose::read);
}

CacheInfo clear_cache(const CacheOptions& options) {
  return detail::CachePlaces::of(detail::resolved(options))
      .inspect(detail::CachePlaces::Purpose::clear);
}

}  // namespace cukiln::inline CUKILN_RELEASE
