#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

/// Small operations for reading the tools' text and wording ours.
namespace cukiln::detail {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// These ignore the host's locale, unlike <cctype>.
inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
inline bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
inline bool is_word_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || c == '$';
}
/// Whether a byte of UTF-8 is not the first of its character.
inline bool continues_character(char c) {
  return (c & 0xC0) == 0x80;
}
inline bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

std::string_view trim(std::string_view text);
/// Removes the first line from `text` and returns it without its line ending.
std::string_view take_line(std::string_view& text);
/// What stands between the first `open` and the next `close`; empty if either is missing.
std::string_view between(std::string_view text, std::string_view open, std::string_view close);
/// The number that is all of `text`.
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base = 10);
/// The same for a line number or the like; 0 if `text` is none.
int parse_count(std::string_view text);

using Words = std::set<std::string_view>;
/// Tables of names are written as one string, with a space between the names.
Words set_of(std::string_view list);
bool is_listed(std::string_view word, std::string_view list);

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
/// "1 byte", "2 bytes".
std::string counted(std::uint64_t count, std::string_view noun);
/// How many characters must be added, removed, changed or swapped to make `b` of `a`.
std::size_t edit_distance(std::string_view a, std::string_view b);
/// The names, ordered by how close they are to `wanted`, and cut short if there are many.
std::string nearest_first(std::string_view wanted, std::vector<std::string> names);

struct Character {
  std::optional<char32_t> point;  ///< Absent for a byte that is not UTF-8.
  std::size_t size;
};

/// The character that starts `text`, which must not be empty.
Character read_character(std::string_view text);
/// "U+201C" for the UTF-8 character that starts `text`, or "byte 0xE9" if it is not one.
std::string describe_character(std::string_view text);

int count_newlines(std::string_view text);

}  // namespace cukiln::detail
