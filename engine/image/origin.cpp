#include "image/origin.hpp"

#include "diagnostics/text.hpp"

namespace cukiln::detail {

Place Origin::place(ptx::Position position) const {
  if (ptx.empty()) return {name};
  if (!sources) return place_in(name, ptx, position.line, position.column);
  return sources->place(ptx::LineTable(ptx).at(position.line)).value_or(Place{name});
}

Place Origin::place_of_symbol(std::string_view symbol) const {
  std::string_view rest = ptx;
  int first_mention = 0;
  for (int number = 1; !symbol.empty() && !rest.empty(); ++number) {
    const auto line = trim(take_line(rest));
    const auto start = line.find(symbol);
    if (start == std::string_view::npos || line.starts_with("//")) continue;
    const auto end = start + symbol.size();
    if ((start > 0 && is_word_character(line[start - 1])) ||
        (end < line.size() && is_word_character(line[end])))
      continue;
    if (sources && line.starts_with(".extern")) continue;  // It has no line information.
    if (contains(line, ".entry") || contains(line, ".func")) return place({number});
    if (first_mention == 0) first_mention = number;
  }
  return place({first_mention});
}

void note_producer(std::string_view ptx, int line, Diagnostic& diagnostic) {
  if (line == 0 || !contains(ptx, ".loc")) return;
  const char* verb = "generated from";
  for (const auto& frame : ptx::LineTable(ptx).at(line)) {
    if (frame.line == 0 || diagnostic.notes.size() >= most_notes) continue;
    diagnostic.notes.push_back(fmt::format("{} {}:{}", verb, frame.file, frame.line));
    verb = "inlined at";
  }
}

}  // namespace cukiln::detail
