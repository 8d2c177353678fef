#include <fmt/color.h>

#include <algorithm>
#include <string_view>

#include "cukiln/diagnostic.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

using fmt::terminal_color;

/// Messages quote the user's text, which must not steer the terminal.
std::string printable(std::string_view text) {
  std::string result(text);
  std::replace_if(
      result.begin(), result.end(),
      [](char c) { return (static_cast<unsigned char>(c) < ' ' && c != '\t') || c == 0x7F; }, '?');
  return result;
}

std::string styled(std::string_view text, fmt::text_style style, const TextOptions& options) {
  return options.color && !text.empty()
             ? fmt::format(style | fmt::emphasis::bold, "{}", printable(text))
             : printable(text);
}

/// The "file:line: " that a note begins with, or nothing.
std::string_view place_of_note(std::string_view note) {
  const auto place = note.substr(0, note.find(": "));
  const auto colon = place.find_last_not_of("0123456789");
  const bool has_line =
      colon != std::string_view::npos && place[colon] == ':' && colon + 1 < place.size();
  return has_line && place.size() < note.size() && !detail::contains(place, " at ")
             ? note.substr(0, place.size() + 2)
             : "";
}

/// The source line and, under it, a caret. A long line is cut to the part around the caret.
std::string excerpt(const Diagnostic& diagnostic, const TextOptions& options) {
  constexpr int width = 160;
  const int first = diagnostic.column > width ? diagnostic.column - width / 2 : 1;
  std::string shown = first > 1 ? "..." : "";
  std::string caret(shown.size(), ' ');
  int column = 0;
  for (const char c : diagnostic.source_line) {
    const bool starts_character = !detail::continues_character(c);
    if (starts_character) ++column;
    if (column < first) continue;
    if (column >= first + width) {
      shown += "...";
      break;
    }
    shown += c;
    if (starts_character && column < diagnostic.column) caret += c == '\t' ? '\t' : ' ';
  }
  auto text = fmt::format("{:>5} | {}\n", diagnostic.line, printable(shown));
  const auto margin = text.find('|') - 1;
  if (diagnostic.column > 0)
    text += fmt::format("{:>{}} | {}{}\n", "", margin, caret,
                        styled("^", fg(terminal_color::green), options));
  return text;
}

}  // namespace

std::string to_text(const Diagnostic& diagnostic, const TextOptions& options) {
  std::string place = diagnostic.file;
  if (!place.empty()) {
    if (diagnostic.line > 0) place += fmt::format(":{}", diagnostic.line);
    if (diagnostic.line > 0 && diagnostic.column > 0)
      place += fmt::format(":{}", diagnostic.column);
    place += ": ";
  }
  const bool is_error = diagnostic.severity == Severity::error;
  auto text =
      fmt::format("{}{} {}\n", styled(place, {}, options),
                  styled(fmt::format("{}[{}]:", is_error ? "error" : "warning", diagnostic.code),
                         fg(is_error ? terminal_color::red : terminal_color::magenta), options),
                  styled(diagnostic.message, {}, options));
  if (diagnostic.line > 0 && !diagnostic.source_line.empty()) text += excerpt(diagnostic, options);
  for (const std::string_view note : diagnostic.notes) {
    const auto own_place = place_of_note(note);  // It goes first, where editors look for it.
    text += fmt::format("{}{} {}\n", own_place.empty() ? "  " : styled(own_place, {}, options),
                        styled("note:", fg(terminal_color::cyan), options),
                        printable(note.substr(own_place.size())));
  }
  if (!diagnostic.fix.empty())
    text += fmt::format("  {} {}\n", styled("fix:", fg(terminal_color::green), options),
                        printable(diagnostic.fix));
  return text;
}

}  // namespace cukiln::inline CUKILN_RELEASE
