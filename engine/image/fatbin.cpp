#include "image/fatbin.hpp"

#include <optional>
#include <tuple>
#include <vector>

#include "diagnostics/text.hpp"
#include "image/byte_reader.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"

// The layout is undocumented. Tests read fatbins that nvcc made, with each kind of compression.
namespace cukiln::detail {
namespace {

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t entries_size;
};

struct FatbinEntry {
  static constexpr std::uint16_t ptx = 1, cubin = 2;
  static constexpr std::uint64_t lz4 = 0x2000, zstd = 0x8000, specific = 0x100000,
                                 family = 0x200000;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t padded_size;
  std::uint32_t packed_size;
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::uint32_t number;
  std::uint64_t identifier;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t unpacked_size;

  Architecture architecture() const {
    Architecture result{static_cast<int>(number & 0xFFFF)};
    if ((flags & family) != 0) result.variant = Architecture::Variant::family;
    if ((flags & specific) != 0) result.variant = Architecture::Variant::specific;
    return result;
  }
  bool suits(Architecture target) const {
    return kind == cubin ? cubin_runs_on(architecture(), target)
                         : kind == ptx && ptx_builds_for(architecture(), target);
  }
  auto rank(bool prefer_ptx) const {
    return std::tuple((kind == ptx) == prefer_ptx, number, architecture().variant);
  }
  std::string description() const {
    return fmt::format("{} for {}",
                       kind == cubin ? "a cubin"
                       : kind == ptx ? "PTX"
                                     : "intermediate code",
                       to_string(architecture()));
  }
};

/// Opened at run time like the CUDA libraries: nothing else needs them, and Debian, Ubuntu and Red
/// Hat install both with their package managers.
template <class Function>
Function* decompressor(const char* library_name, const char* function_name, const char* package) {
  Function* function = nullptr;
  if (!Library(library_name).find(function_name, function)) {
    fail(code::missing_toolkit,
         fmt::format("cannot find {}, which unpacks this fatbin", library_name),
         fmt::format("install {}, or build the fatbin with --no-compress", package));
  }
  return function;
}

std::string unpack(const FatbinEntry& entry, const ByteReader& payload) {
  if ((entry.flags & (FatbinEntry::lz4 | FatbinEntry::zstd)) == 0)
    return std::string(payload.bytes());
  if (entry.unpacked_size > max_input_bytes) {
    payload.reject(fmt::format("has an entry of {} bytes, above the limit of {} MiB",
                               entry.unpacked_size, max_input_bytes >> 20),
                   "split the code, or build the fatbin again");
  }
  const auto packed = payload.part(0, entry.packed_size, "a compressed entry").bytes();
  std::string bytes(entry.unpacked_size, '\0');
  std::size_t size = 0;
  if ((entry.flags & FatbinEntry::zstd) != 0) {
    size = decompressor<std::size_t(void*, std::size_t, const void*, std::size_t)>(
        "libzstd.so.1", "ZSTD_decompress", "libzstd1")(bytes.data(), bytes.size(), packed.data(),
                                                       packed.size());
  } else {
    size = decompressor<int(const char*, char*, int, int)>(
        "liblz4.so.1", "LZ4_decompress_safe", "liblz4-1")(packed.data(), bytes.data(),
                                                          static_cast<int>(packed.size()),
                                                          static_cast<int>(bytes.size()));
  }
  if (size != bytes.size()) payload.reject("is corrupt: an entry does not unpack");
  return bytes;
}

}  // namespace

bool has_fatbin_magic(std::string_view bytes) {
  return bytes.starts_with("\x50\xED\x55\xBA");
}

std::string extract_from_fatbin(const std::string& file, std::string_view bytes,
                                Architecture target, bool prefer_ptx) {
  const ByteReader reader(file, "fatbin", bytes);
  if (!has_fatbin_magic(bytes))
    reader.reject("does not begin like a fatbin", "make one with 'nvcc -fatbin'");
  const auto header = reader.read<FatbinHeader>(0, "its header");
  const auto entries = reader.part(header.header_size, header.entries_size, "its content");

  std::optional<std::pair<FatbinEntry, ByteReader>> best;
  std::vector<std::string> held;
  for (std::uint64_t offset = 0; offset < entries.size();) {
    const auto entry = entries.read<FatbinEntry>(offset, "an entry");
    if (entry.header_size < sizeof(entry))
      reader.reject("is corrupt: an entry's header is too short");
    const auto payload = entries.part(offset + entry.header_size, entry.padded_size, "an entry");
    offset += entry.header_size + entry.padded_size;
    held.push_back(entry.description());
    if (entry.suits(target) && (!best || entry.rank(prefer_ptx) > best->first.rank(prefer_ptx)))
      best.emplace(entry, payload);
  }
  if (best) return unpack(best->first, best->second);
  fail({.code = code::architecture_mismatch,
        .message = fmt::format("the fatbin has no code for {}: it holds {}", to_string(target),
                               held.empty() ? "nothing" : join(held)),
        .file = file,
        .fix = fmt::format("build it with -gencode arch=compute_{0},code=sm_{0}", target.number)});
}

}  // namespace cukiln::detail
