#include "image/fatbin.hpp"

#include <array>
#include <utility>
#include <vector>

#include "diagnostics/text.hpp"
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
  static constexpr auto ptx = Fatbin::Kind::ptx, cubin = Fatbin::Kind::cubin,
                        lto_ir = Fatbin::Kind::lto_ir;
  static constexpr std::uint64_t linux_64 = 0x11, lz4 = 0x2000, zstd = 0x8000, scrambled = 0x10000,
                                 specific = 0x100000, family = 0x200000;

  Fatbin::Kind kind;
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
    return kind == cubin
               ? cubin_runs_on(architecture(), target)
               : (kind == ptx || kind == lto_ir) && ptx_builds_for(architecture(), target);
  }
  auto rank() const { return std::pair(number, architecture().variant); }
  std::string description() const {
    return fmt::format("{} for {}",
                       kind == cubin    ? "a cubin"
                       : kind == ptx    ? "PTX"
                       : kind == lto_ir ? "LTO-IR"
                                        : "code of an unknown kind",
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

FatbinEntry heading_of(const ByteReader& entry) {
  return entry.read<FatbinEntry>(0, "an entry");
}

template <class T>
std::string bytes_of_record(const T& record) {
  return {reinterpret_cast<const char*>(&record), sizeof(record)};
}

std::string fatbin_around(std::string_view entry) {
  return bytes_of_record(FatbinHeader{0xBA55ED50, 1, sizeof(FatbinHeader), entry.size()})
      .append(entry);
}

std::string decompress(const FatbinEntry& entry, const ByteReader& payload) {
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

Fatbin::Fatbin(const std::string& file, std::string_view bytes, Architecture target) {
  const ByteReader reader(file, "fatbin", bytes);
  if (!has_fatbin_magic(bytes))
    reader.reject("does not begin like a fatbin", "make one with 'nvcc -fatbin'");
  const auto header = reader.read<FatbinHeader>(0, "its header");
  if (header.header_size < sizeof(header)) reader.reject("is corrupt: its header is too short");
  const auto entries = reader.part(header.header_size, header.entries_size, "its content");
  size_ = header.header_size + entries.size();

  std::vector<std::string> held;
  for (std::uint64_t offset = 0; offset < entries.size();) {
    const auto entry = entries.read<FatbinEntry>(offset, "an entry");
    if (entry.header_size < sizeof(entry))
      reader.reject("is corrupt: an entry's header is too short");
    const auto payload = entries.part(offset + entry.header_size, entry.padded_size, "an entry");
    const auto whole = entries.part(offset, entry.header_size + payload.size(), "an entry");
    offset += whole.size();
    held.push_back(entry.description());
    if (entry.suits(target) &&
        (!has(entry.kind) || entry.rank() > heading_of(best_.at(entry.kind)).rank()))
      best_.insert_or_assign(entry.kind, whole);
  }
  if (!best_.empty()) return;
  fail({.code = code::architecture_mismatch,
        .message = fmt::format("the fatbin has no code for {}: it holds {}", to_string(target),
                               held.empty() ? "nothing" : join(held)),
        .file = file,
        .fix = fmt::format("build it with -gencode arch=compute_{0},code=sm_{0}", target.number)});
}

Architecture Fatbin::architecture_of(Kind kind) const {
  return heading_of(best_.at(kind)).architecture();
}

std::string_view Fatbin::options_of(Kind kind) const {
  const auto& entry = best_.at(kind);
  const auto offset = heading_of(entry).options_offset;
  if (offset == 0) return {};
  const auto [start, size] = entry.read<std::array<std::uint32_t, 2>>(offset, "its options");
  return entry.part(start, size, "its options").bytes();
}

std::string Fatbin::unpack(Kind kind) const {
  const auto& entry = best_.at(kind);
  const auto heading = heading_of(entry);
  if (kind == Kind::lto_ir && (heading.flags & FatbinEntry::scrambled) != 0)
    return fatbin_around(entry.bytes());
  return decompress(heading, entry.part(heading.header_size, heading.padded_size, "an entry"));
}

std::string fatbin_of_lto_ir(std::string_view lto_ir, Architecture target,
                             std::string_view options) {
  const auto padded = [](std::string_view bytes) {
    return std::string(bytes).append((8 - bytes.size() % 8) % 8, '\0');
  };
  constexpr std::uint32_t options_start = sizeof(FatbinEntry) + 8;
  const auto tail =
      bytes_of_record(std::array{options_start, static_cast<std::uint32_t>(options.size())}) +
      padded(std::string(options) + '\0');
  const auto payload = padded(lto_ir);
  using enum Architecture::Variant;
  FatbinEntry entry{};
  entry.kind = Fatbin::Kind::lto_ir;
  entry.version = 0x101;
  entry.header_size = static_cast<std::uint32_t>(sizeof(entry) + tail.size());
  entry.padded_size = payload.size();
  entry.options_offset = sizeof(entry);
  entry.number = target.number;
  entry.flags = FatbinEntry::linux_64 | (target.variant == specific ? FatbinEntry::specific
                                         : target.variant == family ? FatbinEntry::family
                                                                    : 0);
  return fatbin_around(bytes_of_record(entry) + tail + payload);
}

}  // namespace cukiln::detail
