#include "cli/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "cli/failure.hpp"

namespace cukiln::cli {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

[[noreturn]] void fail_npy(const std::string& path, std::string_view problem,
                           std::string fix = "write it with numpy.save") {
  fail_file(path, fmt::format("the .npy file {}", problem), std::move(fix));
}

/// Grows with what the file holds, and not with what its header claims.
std::vector<std::byte> read_exactly(std::istream& file, std::size_t count,
                                    const std::string& path) {
  std::vector<std::byte> bytes;
  while (bytes.size() < count) {
    const auto start = bytes.size();
    bytes.resize(start + std::min<std::size_t>(count - start, 1 << 20));
    if (!file.read(reinterpret_cast<char*>(&bytes[start]),
                   static_cast<std::streamsize>(bytes.size() - start))) {
      fail_npy(path, "is truncated", "write or copy it again");
    }
  }
  return bytes;
}

std::string read_npy_header(std::istream& file, const std::string& path) {
  const auto start = read_exactly(file, npy_magic.size() + 2, path);
  if (std::memcmp(start.data(), npy_magic.data(), npy_magic.size()) != 0)
    fail_npy(path, "does not begin like one");
  const auto version = static_cast<int>(start[npy_magic.size()]);
  if (version < 1 || version > 3)
    fail_npy(path, fmt::format("has the unknown version {}", version));
  const auto length_bytes = read_exactly(file, version == 1 ? 2 : 4, path);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  const auto header = read_exactly(file, length, path);
  std::string text(header.size(), ' ');
  std::transform(header.begin(), header.end(), text.begin(),
                 [](std::byte byte) { return static_cast<char>(byte); });
  std::erase(text, ' ');
  std::replace(text.begin(), text.end(), '"', '\'');
  return text;
}

/// What follows `key` in the header, up to `end`.
std::string_view npy_field(std::string_view header, std::string_view key, char end) {
  const auto start = header.find(key);
  if (start == std::string_view::npos) return "?";
  header.remove_prefix(start + key.size());
  return header.substr(0, header.find(end));
}

}  // namespace

Array read_npy(std::istream& file, const std::string& path) {
  const auto header = read_npy_header(file, path);
  const auto descr = npy_field(header, "'descr':'", '\'');
  const auto dtype = descr.substr(descr.empty() ? 0 : 1);
  const auto* scalar = scalar_with_dtype(dtype == "c8" ? "f4" : dtype == "c16" ? "f8" : dtype);
  if (scalar == nullptr) {
    fail_npy(
        path,
        fmt::format("has the dtype '{}', which is not a plain number type", descr.substr(0, 40)),
        "convert it with astype, or for a struct save its bytes: a.view(numpy.uint8)");
  }
  Array array{.element = ElementType::of(*scalar), .is_complex = dtype.starts_with('c')};
  const auto size = scalar->type.size;
  auto bytes = array.is_complex ? 2 * size : size;
  for (auto rest = npy_field(header, "'shape':(", ')'); !rest.empty();) {
    std::size_t extent = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), extent);
    if (error != std::errc{} || __builtin_mul_overflow(bytes, extent, &bytes))
      fail_npy(path, "has no valid shape");
    array.shape.push_back(extent);
    rest.remove_prefix(std::min<std::size_t>(end - rest.data() + 1, rest.size()));
  }
  if (npy_field(header, "'fortran_order':", ',').starts_with("True") && array.shape.size() > 1) {
    fail_npy(path, "is in Fortran order, so its order in device memory is ambiguous",
             "save numpy.ascontiguousarray(a), or a.T to keep the columns together");
  }
  array.bytes = read_exactly(file, bytes, path);
  for (std::size_t i = 0; descr[0] == '>' && i < bytes; i += size)
    std::reverse(&array.bytes[i], &array.bytes[i] + size);
  return array;
}

std::optional<std::string> to_npy(const Array& array) {
  const auto* scalar = array.element.common_scalar();
  if (scalar == nullptr)
    return to_npy({ElementType::of(*scalar_named("u8")), {array.bytes.size()}, array.bytes});
  if (scalar->dtype.empty()) return std::nullopt;
  const auto size = scalar->type.size;
  std::string shape;
  for (const auto extent : array.shape) shape += fmt::format("{},", extent);
  auto header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}), }}",
                            array.is_complex ? fmt::format("c{}", 2 * size) : scalar->dtype, shape);
  header.append(63 - (npy_magic.size() + 4 + header.size()) % 64,
                ' ');  // The data starts 64-byte aligned.
  header += '\n';
  std::string file(npy_magic);
  file += {1, 0, static_cast<char>(header.size() & 0xFF), static_cast<char>(header.size() >> 8)};
  file += header;
  const auto* bytes = reinterpret_cast<const char*>(array.bytes.data());
  if (array.size() * size == array.bytes.size())
    return file += std::string_view(bytes, array.bytes.size());
  for (std::size_t i = 0; i < array.size(); ++i)
    file.append(bytes + array.element.offset_of(i), size);
  return file;
}

}  // namespace cukiln::cli
