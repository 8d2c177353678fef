#include "ptx/line_table.hpp"

#include <algorithm>
#include <array>

#include "diagnostics/text.hpp"

namespace cukiln::detail::ptx {
namespace {

using FileLineColumn = std::array<int, 3>;

FileLineColumn read_three_numbers(std::string_view text) {
  FileLineColumn numbers{};
  for (int& number : numbers) {
    text = trim(text);
    const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
    number = parse_count(digits);
    text.remove_prefix(digits.size());
  }
  return numbers;
}

/// The compiler writes bytes outside ASCII in octal.
std::string read_quoted(std::string_view text) {
  std::string result;
  const auto open = text.find('"');
  if (open == std::string_view::npos) return result;
  for (auto i = open + 1; i < text.size() && text[i] != '"'; ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      result += text[i];
    } else if (const auto byte = parse_unsigned(text.substr(i + 1, 3), 8)) {
      result += static_cast<char>(*byte);
      i += 3;
    } else {
      result += text[++i];
    }
  }
  return result;
}

}  // namespace

LineTable::LineTable(std::string_view text) {
  std::map<FileLineColumn, int> latest;
  int heading = 0;  // The line of a function whose first .loc is still to come.
  for (int number = 1; !text.empty(); ++number) {
    const auto line = trim(take_line(text));
    if (!line.starts_with('.')) continue;
    if (line.starts_with(".file")) {
      files_[read_three_numbers(line.substr(5))[0]] = read_quoted(line);
    } else if (line.starts_with(".loc") && line.size() > 4 && is_space(line[4])) {
      const auto here = read_three_numbers(line.substr(4));
      if (here[1] == 0) continue;  // Code that the optimizer could not attribute.
      int inlined_at = -1;
      if (const auto mark = line.find("inlined_at"); mark != std::string_view::npos) {
        const auto caller = latest.find(read_three_numbers(line.substr(mark + 10)));
        if (caller != latest.end()) inlined_at = caller->second;
      }
      latest[here] = static_cast<int>(entries_.size());
      // A line that holds only a .loc still belongs to the code before it: the assembler reports
      // a missing semicolon there.
      entries_.push_back(
          {heading != 0 ? heading : number + 1, here[0], here[1], here[2], inlined_at});
      heading = 0;
    } else if (const auto start = line.substr(0, 16);
               contains(start, ".entry") || contains(start, ".func")) {
      heading = number;
    }
  }
}

std::vector<SourceLocation> LineTable::at(int ptx_line) const {
  const auto after =
      std::partition_point(entries_.begin(), entries_.end(),
                           [=](const Entry& entry) { return entry.ptx_line <= ptx_line; });
  std::vector<SourceLocation> frames;
  for (auto index = after - entries_.begin() - 1; index >= 0; index = entries_[index].inlined_at) {
    const auto& entry = entries_[index];
    if (const auto file = files_.find(entry.file); file != files_.end()) {
      frames.push_back({file->second, entry.line, entry.column});
    }
  }
  return frames;
}

}  // namespace cukiln::detail::ptx
