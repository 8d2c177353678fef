#include "diagnostics/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <climits>
#include <numeric>

namespace cukiln::detail {

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view take_line(std::string_view& text) {
  auto line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::string_view between(std::string_view text, std::string_view open, std::string_view close) {
  const auto start = text.find(open);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + open.size());
  const auto end = text.find(close);
  return end == std::string_view::npos ? std::string_view{} : text.substr(0, end);
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value, base);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return value;
}

int parse_count(std::string_view text) {
  const auto value = parse_unsigned(text).value_or(0);
  return value <= INT_MAX ? static_cast<int>(value) : 0;
}

Words set_of(std::string_view list) {
  Words words;
  while (!list.empty()) {
    const auto word = list.substr(0, list.find(' '));
    words.insert(word);
    list.remove_prefix(std::min(word.size() + 1, list.size()));
  }
  return words;
}

bool is_listed(std::string_view word, std::string_view list) {
  if (word.empty() || contains(word, " ")) return false;
  for (auto start = list.find(word); start != std::string_view::npos;
       start = list.find(word, start + 1)) {
    const auto end = start + word.size();
    if ((start == 0 || list[start - 1] == ' ') && (end == list.size() || list[end] == ' '))
      return true;
  }
  return false;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  constexpr std::size_t longest = 256;  // Keeps the quadratic cost small.
  a = a.substr(0, longest);
  b = b.substr(0, longest);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  auto above = row;
  auto two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(two_above, above);
    std::swap(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

std::string nearest_first(std::string_view wanted, std::vector<std::string> names) {
  constexpr std::size_t most = 20;
  std::vector<std::pair<std::size_t, std::string>> ranked;
  for (auto& name : names) {
    // A namespace or an argument list that only one side has should not count against a name.
    auto bare = std::string_view(name).substr(0, name.find_first_of("<("));
    bare.remove_prefix(bare.rfind(':') + 1);
    const auto distance = std::min(edit_distance(wanted, name), edit_distance(wanted, bare));
    ranked.emplace_back(distance, std::move(name));
  }
  std::sort(ranked.begin(), ranked.end());
  names.clear();
  for (std::size_t i = 0; i < std::min(ranked.size(), most); ++i) names.push_back(ranked[i].second);
  if (ranked.size() > most) names.push_back(fmt::format("and {} more", ranked.size() - most));
  return join(names);
}

Character read_character(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(first));
  bool valid = length != 1 && length <= 4 && length <= text.size();
  char32_t point = first & (0x7FU >> length);
  for (std::size_t i = 1; valid && i < length; ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    valid = (byte & 0xC0) == 0x80;
    point = point << 6 | (byte & 0x3FU);
  }
  return valid ? Character{point, std::max<std::size_t>(length, 1)} : Character{std::nullopt, 1};
}

std::string describe_character(std::string_view text) {
  const auto point = read_character(text).point;
  return point ? fmt::format("U+{:04X}", static_cast<unsigned>(*point))
               : fmt::format("byte 0x{:02X}", static_cast<unsigned char>(text.front()));
}

int count_newlines(std::string_view text) {
  return static_cast<int>(std::count(text.begin(), text.end(), '\n'));
}

}  // namespace cukiln::detail
