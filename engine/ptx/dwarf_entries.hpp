#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The entries of a DWARF `.debug_info` section, of versions 2 to 4, as PTX spells it out.
namespace cukiln::detail::ptx::dwarf {

enum class Tag : std::uint64_t {
  array_type = 0x01,
  class_type = 0x02,
  enumeration_type = 0x04,
  formal_parameter = 0x05,
  member = 0x0D,
  pointer_type = 0x0F,
  reference_type = 0x10,
  structure_type = 0x13,
  subroutine_type = 0x15,
  type_alias = 0x16,
  union_type = 0x17,
  inheritance = 0x1C,
  subrange_type = 0x21,
  base_type = 0x24,
  const_type = 0x26,
  subprogram = 0x2E,
  variable = 0x34,
  volatile_type = 0x35,
  restrict_type = 0x37,
  rvalue_reference_type = 0x42,
};

/// The attributes that tell of types. Entries refer to each other by their offsets.
struct Entry {
  Tag tag{};
  std::string name{};
  std::string symbol{};
  std::optional<std::uint64_t> type{};
  std::optional<std::uint64_t> origin{};  ///< The entry that has the rest of its attributes.
  std::uint64_t size = 0;
  std::uint64_t encoding = 0;
  std::uint64_t count = 0;
  std::optional<std::uint64_t> offset{};
  std::uint64_t bits = 0;
  std::optional<std::uint64_t> bits_above{};  ///< Of a bit-field, in a word of `size` bytes.
  std::uint64_t bit_offset = 0;               ///< Of one that has no such word.
  std::vector<std::uint64_t> children{};
};

using Entries = std::map<std::uint64_t, Entry>;

struct Malformed {};

/// Throws Malformed.
Entries read_entries(std::string_view ptx);

}  // namespace cukiln::detail::ptx::dwarf
