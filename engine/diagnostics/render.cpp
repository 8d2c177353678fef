#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "cukiln/diagnostic.hpp"

namespace cukiln {
namespace {

/// The source line and, under it, a caret. A long line is cut to the part around the caret.
std::string excerpt(const Diagnostic& diagnostic) {
  constexpr int width = 160;
  const int first = diagnostic.column > width ? diagnostic.column - width / 2 : 1;
  std::string shown = first > 1 ? "..." : "";
  std::string caret(shown.size(), ' ');
  int column = 0;
  for (const char c : diagnostic.source_line) {
    const auto byte = static_cast<unsigned char>(c);
    const bool starts_character = (byte & 0xC0) != 0x80;
    if (starts_character) ++column;
    if (column < first) continue;
    if (column >= first + width) {
      shown += "...";
      break;
    }
    shown += (byte < ' ' && c != '\t') || byte == 0x7F ? '?' : c;
    if (starts_character && column < diagnostic.column) caret += c == '\t' ? '\t' : ' ';
  }
  auto text = fmt::format("{:>5} | {}\n", diagnostic.line, shown);
  const auto margin = text.find('|') - 1;
  if (diagnostic.column > 0) text += fmt::format("{:>{}} | {}^\n", "", margin, caret);
  return text;
}

}  // namespace

std::string to_text(const Diagnostic& diagnostic) {
  std::string text = diagnostic.file;
  if (!text.empty()) {
    if (diagnostic.line > 0) text += fmt::format(":{}", diagnostic.line);
    if (diagnostic.line > 0 && diagnostic.column > 0) text += fmt::format(":{}", diagnostic.column);
    text += ": ";
  }
  text += fmt::format("{}[{}]: {}\n", diagnostic.severity == Severity::error ? "error" : "warning",
                      diagnostic.code, diagnostic.message);
  if (diagnostic.line > 0 && !diagnostic.source_line.empty()) text += excerpt(diagnostic);
  for (const auto& note : diagnostic.notes) text += fmt::format("  note: {}\n", note);
  if (!diagnostic.fix.empty()) text += fmt::format("  fix: {}\n", diagnostic.fix);
  return text;
}

}  // namespace cukiln
