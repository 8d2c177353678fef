#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "image/byte_reader.hpp"
#include "toolkit/architecture.hpp"

namespace cukiln::detail {

bool has_fatbin_magic(std::string_view bytes);

/// The newest entry of each kind that suits a target. Entries are taken out here so that they get
/// the same checks as any other input. Valid while `file` and `bytes` are.
class Fatbin {
 public:
  enum class Kind : std::uint16_t { ptx = 1, cubin = 2, lto_ir = 8 };

  /// Throws `architecture-mismatch` if no entry suits.
  Fatbin(const std::string& file, std::string_view bytes, Architecture target);

  /// Another may follow it in `bytes`.
  std::size_t size() const { return size_; }
  bool has(Kind kind) const { return best_.contains(kind); }
  Architecture architecture_of(Kind kind) const;
  /// What the compiler was told.
  std::string_view options_of(Kind kind) const;
  /// nvcc packs LTO-IR in a way that only the linker reads, so that stays a fatbin of one entry.
  std::string unpack(Kind kind) const;

 private:
  std::size_t size_ = 0;
  std::map<Kind, ByteReader> best_;
};

/// A fatbin that keeps the options with which the IR was compiled.
std::string fatbin_of_lto_ir(std::string_view lto_ir, Architecture target,
                             std::string_view options);

}  // namespace cukiln::detail
