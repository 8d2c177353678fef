#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "diagnostics/report.hpp"

namespace cukiln::detail {

/// Reads parts of a binary file, and throws `invalid-binary` rather than pass its end.
class ByteReader {
 public:
  ByteReader(std::string_view file, std::string_view format, std::string_view bytes)
      : file_(file), format_(format), bytes_(bytes) {}

  std::uint64_t size() const { return bytes_.size(); }
  std::string_view bytes() const { return bytes_; }

  ByteReader part(std::uint64_t offset, std::uint64_t length, std::string_view what) const {
    if (offset > size() || length > size() - offset) {
      reject(
          fmt::format("is truncated or corrupt: {} takes {} bytes at offset {}, but the data "
                      "ends at {}",
                      what, length, offset, size()));
    }
    return {file_, format_, bytes_.substr(offset, length)};
  }

  template <class T>
  T read(std::uint64_t offset, std::string_view what) const {
    T value;
    std::memcpy(&value, part(offset, sizeof(T), what).bytes_.data(), sizeof(T));
    return value;
  }

  std::string_view string_at(std::uint64_t offset) const {
    const auto end = bytes_.find('\0', offset);
    if (end == std::string_view::npos) reject("is corrupt: a name runs past its string table");
    return bytes_.substr(offset, end - offset);
  }

  /// `problem` completes "the cubin ...".
  [[noreturn]] void reject(
      std::string_view problem,
      std::string fix = "build or copy it again, whole and in binary mode") const {
    fail({.code = code::invalid_binary,
          .message = fmt::format("the {} {}", format_, problem),
          .file = std::string(file_),
          .fix = std::move(fix)});
  }

 private:
  std::string_view file_;
  std::string_view format_;
  std::string_view bytes_;
};

}  // namespace cukiln::detail
