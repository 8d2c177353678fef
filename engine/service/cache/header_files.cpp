#include "service/cache/header_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnostics/text.hpp"
#include "platform/checksum.hpp"
#include "platform/digest.hpp"
#include "platform/files.hpp"
#include "service/codec.hpp"

namespace cukiln::detail {
namespace {

constexpr std::uint32_t header_version = 1;
constexpr std::size_t size_digits = 10;

std::string kind_of_header(const std::string& key) {
  return "cukiln precompiled header\n" + key;
}

std::optional<StoredRecord> record_in(const Descriptor& file, const std::string& key) {
  if (file.size() < size_digits) return std::nullopt;
  const auto end = file.size() - size_digits;
  const auto size = parse_unsigned(file.read(end, size_digits));
  if (!size || *size > std::min(end, max_input_bytes)) return std::nullopt;
  const auto bytes = file.read(end - *size, *size);
  const auto frame = checked_content(kind_of_header(key), bytes);
  if (!frame || frame->version != header_version) return std::nullopt;
  auto stored = decode<StoredRecord>(frame->content);
  return stored && stored->size == end - *size ? std::move(stored) : std::nullopt;
}

}  // namespace

std::optional<PrecompiledHeader> HeaderFiles::find(const CachePlaces& places,
                                                   const std::string& key, const NvrtcInput& input,
                                                   const Announce& announce) {
  for (const auto& folder : places.searched()) {
    const auto directory = places.open(folder);
    const bool is_own = folder == places.own;
    for (std::size_t variant = 0; directory && variant < variants_kept; ++variant) {
      const auto name = CachePlaces::name_of(key, variant, EntryKind::header);
      auto file = directory.open_to_read(name);
      if (!file) continue;
      if (auto stored = record_in(file, key)) {
        if (!stored->record.serves(input)) continue;
        if (is_own) directory.touch(name);
        if (stored->size == 0) return PrecompiledHeader{std::move(stored->record)};
        announce(is_own ? joined_path(folder, name) : "");
        if (auto whole = verified(std::move(file), *stored))
          return PrecompiledHeader{std::move(stored->record), std::move(whole)};
      }
      if (is_own) directory.remove(name);
    }
  }
  return std::nullopt;
}

std::shared_ptr<const Descriptor> HeaderFiles::verified(Descriptor file,
                                                        const StoredRecord& stored) {
  const auto status = file.version() + stored.digest;
  const auto known =
      std::find_if(verified_.begin(), verified_.end(),
                   [&status](const Verified& entry) { return entry.status == status; });
  if (known != verified_.end()) {
    verified_.splice(verified_.begin(), verified_, known);
  } else if (digest_of_file(file, stored.size) == stored.digest) {
    verified_.push_front({status, std::make_shared<const Descriptor>(std::move(file))});
    if (verified_.size() > 2) verified_.pop_back();  // A source with structs needs two.
  } else {
    return nullptr;
  }
  return verified_.front().file;
}

void HeaderFiles::store(const CachePlaces& places, const PrivateDirectory& directory,
                        const std::string& key, const PrecompiledHeader& header) {
  constexpr std::size_t room_for_record = 1 << 20;
  StoredRecord stored{header.record};
  std::string content;
  if (header.file &&
      places.has_room_for(header.file->size() + room_for_record, EntryKind::header)) {
    stored.size = header.file->size();
    stored.digest = digest_of_file(*header.file, stored.size);
    content = header.file->read(0, stored.size);
  }
  const auto frame = with_checksum(kind_of_header(key), header_version, encode(stored));
  content += fmt::format("{}{:0{}}", frame, frame.size(), size_digits);
  places.store(directory, key, EntryKind::header, content);
}

}  // namespace cukiln::detail
