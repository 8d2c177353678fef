#include "ptx/dwarf_entries.hpp"

#include "diagnostics/text.hpp"

namespace cukiln::detail::ptx::dwarf {
namespace {

/// The bytes of a section. A symbol's address counts as 0.
std::string section_bytes(std::string_view ptx, std::string_view name) {
  constexpr std::string_view directive = ".section";
  for (;;) {
    const auto at = ptx.find(directive);
    if (at == std::string_view::npos) throw Malformed{};
    ptx.remove_prefix(at + directive.size());
    if (trim(take_line(ptx)) == name) break;
  }
  std::string bytes;
  for (auto body = ptx.substr(0, ptx.find('}')); !body.empty();) {
    auto line = take_line(body);
    line = trim(line.substr(0, line.find("//")));
    if (!line.starts_with(".b")) continue;
    const auto space = std::min(line.find_first_of(" \t"), line.size());
    const int width = parse_count(line.substr(2, space - 2)) / 8;
    if (width < 1 || width > 8) throw Malformed{};
    for (line.remove_prefix(space); !line.empty();) {
      const auto comma = std::min(line.find(','), line.size());
      const auto value = parse_unsigned(trim(line.substr(0, comma))).value_or(0);
      bytes.append(reinterpret_cast<const char*>(&value), width);
      line.remove_prefix(std::min(comma + 1, line.size()));
    }
  }
  return bytes;
}

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : all_(bytes), rest_(bytes) {}

  bool is_done() const { return rest_.empty(); }
  std::uint64_t offset() const { return all_.size() - rest_.size(); }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw Malformed{};
    const auto part = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return part;
  }
  std::uint64_t fixed(std::size_t width) {
    std::uint64_t value = 0;
    take(width).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  /// LEB128. No signed value matters here.
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = fixed(1);
      if (shift < 64) value |= (byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
  }
  std::string_view text() {
    const auto result = take(rest_.find('\0'));
    take(1);
    return result;
  }

 private:
  std::string_view all_;
  std::string_view rest_;
};

struct Abbreviation {
  Tag tag{};
  bool has_children = false;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> attributes{};  // With their forms.
};

std::map<std::uint64_t, Abbreviation> read_abbreviations(std::string_view bytes) {
  constexpr std::size_t most_attributes = 64;  // Some take no bytes, so this bounds the time.
  std::map<std::uint64_t, Abbreviation> all;
  Cursor cursor(bytes);
  while (const auto code = cursor.number()) {
    auto& abbreviation = all[code];
    abbreviation.tag = static_cast<Tag>(cursor.number());
    abbreviation.has_children = cursor.fixed(1) != 0;
    for (;;) {
      const auto attribute = cursor.number();
      const auto form = cursor.number();
      if (attribute == 0) break;
      abbreviation.attributes.emplace_back(attribute, form);
      if (abbreviation.attributes.size() > most_attributes) throw Malformed{};
    }
  }
  return all;
}

struct Value {
  std::uint64_t number = 0;
  std::optional<std::string_view> bytes{};
};

/// The cases are DWARF's DW_FORM_ constants.
Value read_value(Cursor& cursor, std::uint64_t form) {
  switch (form) {
    case 0x0B:
    case 0x0C:
    case 0x11: return {cursor.fixed(1)};
    case 0x05:
    case 0x12: return {cursor.fixed(2)};
    case 0x06:
    case 0x13:
    case 0x17: return {cursor.fixed(4)};
    case 0x01:
    case 0x07:
    case 0x14: return {cursor.fixed(8)};
    case 0x0D:
    case 0x0F:
    case 0x15: return {cursor.number()};
    case 0x19: return {1};
    case 0x08: return {0, cursor.text()};
    case 0x0A: return {0, cursor.take(cursor.fixed(1))};
    case 0x03: return {0, cursor.take(cursor.fixed(2))};
    case 0x04: return {0, cursor.take(cursor.fixed(4))};
    case 0x09:
    case 0x18: return {0, cursor.take(cursor.number())};
    default: throw Malformed{};
  }
}

/// Version 2 gives it as a program that adds a constant.
std::optional<std::uint64_t> member_offset(const Value& value) {
  constexpr std::uint64_t add_constant = 0x23;
  if (!value.bytes) return value.number;
  Cursor program(*value.bytes);
  return program.fixed(1) == add_constant ? std::optional(program.number()) : std::nullopt;
}

/// The cases are DWARF's DW_AT_ constants.
void set_attribute(Entry& entry, std::uint64_t attribute, const Value& value, std::uint64_t unit) {
  switch (attribute) {
    case 0x03: entry.name = value.bytes.value_or(""); break;
    case 0x0B: entry.size = value.number; break;
    case 0x0C: entry.bits_above = value.number; break;
    case 0x0D: entry.bits = value.number; break;
    case 0x2F: entry.count = value.number + 1; break;
    case 0x31:
    case 0x47: entry.origin = unit + value.number; break;
    case 0x37: entry.count = value.number; break;
    case 0x38: entry.offset = member_offset(value); break;
    case 0x3E: entry.encoding = value.number; break;
    case 0x49: entry.type = unit + value.number; break;
    case 0x6B: entry.bit_offset = value.number; break;
    case 0x6E:
    case 0x2007: entry.symbol = value.bytes.value_or(""); break;
    default: break;
  }
}

}  // namespace

Entries read_entries(std::string_view ptx) {
  const auto abbreviations = read_abbreviations(section_bytes(ptx, ".debug_abbrev"));
  const auto info = section_bytes(ptx, ".debug_info");
  Entries entries;
  for (Cursor cursor(info); !cursor.is_done();) {
    const auto unit = cursor.offset();
    const auto end = unit + 4 + cursor.fixed(4);
    if (const auto version = cursor.fixed(2); version < 2 || version > 4) throw Malformed{};
    cursor.take(5);  // Where the one table of abbreviations is, and the size of an address.
    std::vector<Entry*> parents;
    while (cursor.offset() < end) {
      const auto offset = cursor.offset();
      const auto code = cursor.number();
      if (code == 0) {
        if (!parents.empty()) parents.pop_back();
        continue;
      }
      const auto abbreviation = abbreviations.find(code);
      if (abbreviation == abbreviations.end()) throw Malformed{};
      auto& entry =
          entries.emplace_hint(entries.end(), offset, Entry{abbreviation->second.tag})->second;
      for (const auto& [attribute, form] : abbreviation->second.attributes)
        set_attribute(entry, attribute, read_value(cursor, form), unit);
      if (!parents.empty()) parents.back()->children.push_back(offset);
      if (abbreviation->second.has_children) parents.push_back(&entry);
    }
  }
  return entries;
}

}  // namespace cukiln::detail::ptx::dwarf
