#include "compile/messages/tool_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

using Tool = LogMessage::Tool;

std::optional<Severity> read_severity(std::string_view label) {
  if (contains(label, "arning")) return Severity::warning;
  if (contains(label, "rror") || contains(label, "fatal")) return Severity::error;
  return std::nullopt;
}

struct LocatedLine {
  std::string_view file;
  int line;
  std::string_view label;
  std::string_view text;
};

/// "k.cu(3): warning #177-D: text"; from the optimizer, "warning: k.cu(3): Warning: text" and
/// "k.cu(3) : Error: text". A file name may itself hold brackets and colons.
std::optional<LocatedLine> read_located(std::string_view line) {
  for (auto close = line.find(')'); close != std::string_view::npos;
       close = line.find(')', close + 1)) {
    auto rest = line.substr(close + 1);
    if (rest.starts_with(' ')) rest.remove_prefix(1);
    if (!rest.starts_with(": ")) continue;
    rest.remove_prefix(2);
    const auto open = close == 0 ? close : line.find_last_not_of("0123456789", close - 1);
    if (open == std::string_view::npos || line[open] != '(' || open + 1 >= close) continue;
    const auto colon = rest.substr(0, 32).find(':');
    if (colon == std::string_view::npos) continue;
    const auto label = rest.substr(0, colon);
    if (label.find_first_of("(./") != std::string_view::npos) continue;
    if (!read_severity(label) && !label.starts_with("note") && !label.starts_with("remark"))
      continue;
    auto file = line.substr(0, open);
    if ((label == "Warning" && file.starts_with("warning: ")) ||
        (label == "Error" && file.starts_with("error: ")))
      file.remove_prefix(file.find(' ') + 1);
    return LocatedLine{file, parse_count(line.substr(open + 1, close - open - 1)), label,
                       trim(rest.substr(colon + 1))};
  }
  return std::nullopt;
}

/// "error: k.cu:3:1: text", from the optimizer for sm_100 and later.
std::optional<LocatedLine> read_located_by_colons(std::string_view line) {
  const auto label = line.substr(0, line.find(": "));
  if (label.size() == line.size() || (label != "error" && label != "warning")) return std::nullopt;
  line.remove_prefix(label.size() + 2);
  const auto place = line.substr(0, line.find(": "));
  const auto column = place.rfind(':');
  if (place.size() == line.size() || column == 0 || column == std::string_view::npos)
    return std::nullopt;
  const auto row = place.rfind(':', column - 1);
  if (row == std::string_view::npos || !parse_unsigned(place.substr(column + 1)))
    return std::nullopt;
  const int number = parse_count(place.substr(row + 1, column - row - 1));
  if (number == 0) return std::nullopt;
  return LocatedLine{place.substr(0, row), number, label, trim(line.substr(place.size() + 1))};
}

/// "ptxas application ptx input, line 30; error   : text", "nvrtc: error: text", "error   : text".
std::optional<LogMessage> read_unlocated(std::string_view line) {
  line = trim(line);
  if (line.starts_with("nvrtc: ")) line.remove_prefix(7);
  const auto colon = line.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto label = line.substr(0, colon);
  const auto text = trim(line.substr(colon + 1));
  const auto severity = contains(text, "Potential Performance Loss")
                            ? Severity::warning
                            : read_severity(label.substr(label.rfind(';') + 1));
  if (!severity || contains(text, "aborted due to errors")) return std::nullopt;
  return LogMessage{.tool = label.starts_with("ptxas") ? Tool::assembler : Tool::other,
                    .severity = *severity,
                    .line = parse_count(between(label, ", line ", ";")),
                    .text = std::string(text)};
}

/// "instantiation of "void f(T) [with T=int]" at line 3 of k.cu". The file is left out if it is
/// that of the message.
std::optional<LogNote> read_instantiation(std::string_view line, const std::string& file) {
  constexpr std::string_view marker = " at line ";
  const auto start =
      line.find(marker, contains(line, "\" at line ") ? line.find("\" at line ") : 0);
  if (start == std::string_view::npos) {
    return line.starts_with("instantiation of") ? std::optional(LogNote{std::string(line)})
                                                : std::nullopt;
  }
  const auto rest = line.substr(start + marker.size());
  const auto of = rest.find(" of ");
  return LogNote{std::string(line.substr(0, start)),
                 of == std::string_view::npos ? file : std::string(rest.substr(of + 4)),
                 parse_count(rest.substr(0, of))};
}

/// Takes the indented lines after a message or a note: more text, the source line, a caret, and
/// what was being instantiated. Returns the caret's column.
int read_details(std::string_view& log, LogMessage& message) {
  constexpr std::string_view heading = "detected during";
  int column = 0;
  bool in_instantiations = false;
  while (log.starts_with("  ")) {
    const auto line = take_line(log);
    auto rest = log;
    if (const auto next = take_line(rest);
        column == 0 && next.starts_with("  ") && trim(next) == "^") {
      column = static_cast<int>(next.find('^')) - 1;
      if (message.source_line.empty()) message.source_line = line.substr(2);
      log = rest;
      continue;
    }
    auto text = trim(line);
    if (text.starts_with(heading)) {
      in_instantiations = true;
      text = trim(text.substr(std::min(heading.size() + 1, text.size())));
    }
    if (in_instantiations) {
      if (auto frame = read_instantiation(text, message.file))
        message.instantiations.push_back(std::move(*frame));
    } else if (line.starts_with("          ") && !text.empty()) {
      message.notes.push_back({std::string(text)});
    }
  }
  return column;
}

std::map<std::string, std::size_t> parse_properties(std::string_view log, std::string_view unit) {
  constexpr std::string_view heading = "Function properties for ";
  std::map<std::string, std::size_t> found;
  while (!log.empty()) {
    const auto line = take_line(log);
    const auto start = line.find(heading);
    if (start == std::string_view::npos) continue;
    const auto sizes = take_line(log);
    const auto head = sizes.substr(0, sizes.find(unit));
    if (const auto bytes = parse_unsigned(head.substr(head.rfind(' ') + 1)))
      found[std::string(trim(line.substr(start + heading.size())))] = *bytes;
  }
  return found;
}

}  // namespace

std::vector<LogMessage> parse_log(std::string_view log) {
  constexpr std::string_view at_end = "At end of source: ";
  std::vector<LogMessage> messages;
  while (!log.empty()) {
    const auto line = take_line(log);
    auto located = read_located(line);
    if (!located) located = read_located_by_colons(line);
    if (const auto colon = line.find(": ", at_end.size());
        line.starts_with(at_end) && colon != std::string_view::npos)
      located = {"", 0, line.substr(at_end.size(), colon - at_end.size()),
                 trim(line.substr(colon + 1))};
    if (line.starts_with("Note #") && contains(line, ": "))
      located = {"", 0, "note", trim(line.substr(line.find(": ") + 1))};
    if (!located) {
      if (auto message = read_unlocated(line)) messages.push_back(std::move(*message));
    } else if (const auto severity = read_severity(located->label)) {
      auto& message =
          messages.emplace_back(LogMessage{Tool::front_end, *severity, std::string(located->file),
                                           located->line, 0, std::string(located->text)});
      message.column = read_details(log, message);
    } else if (located->label.starts_with("note") && !messages.empty()) {
      messages.back().notes.push_back(
          {std::string(located->text), std::string(located->file), located->line});
      read_details(log, messages.back());
    } else {
      LogMessage remark;
      read_details(log, remark);
    }
  }
  return messages;
}

std::vector<LogMessage> errors_in(std::string_view log) {
  auto messages = parse_log(log);
  std::erase_if(messages,
                [](const LogMessage& message) { return message.severity != Severity::error; });
  return messages;
}

std::string_view log_before(std::string_view log, std::string_view file, int line) {
  for (auto rest = log; !rest.empty();) {
    const auto offset = log.size() - rest.size();
    const auto located = read_located(take_line(rest));
    if (located && located->file == file && located->line == line) return log.substr(0, offset);
  }
  return log;
}

std::string without_placeless_errors(std::string_view log) {
  std::string rest;
  while (!log.empty()) {
    if (const auto line = take_line(log); !line.starts_with("Error: ")) rest.append(line) += '\n';
  }
  return rest;
}

std::string with_quoted_expressions(std::string_view log, const std::vector<std::string>& given) {
  if (!contains(log, "__nv_name_map(") || contains(log, "nv_mangled_name")) return std::string(log);
  const std::set distinct(given.begin(), given.end());
  const std::vector expressions(distinct.begin(), distinct.end());
  std::string result;
  while (!log.empty()) {
    const auto line = take_line(log);
    result.append(line) += '\n';
    const std::size_t number = parse_count(between(line, "__nv_name_map(", "): "));
    if (number >= 2 && number - 2 < expressions.size())
      result += fmt::format("  #pragma nv_mangled_name {}\n  ^\n", expressions[number - 2]);
  }
  return result;
}

std::map<std::string, std::size_t> parse_spills(std::string_view log) {
  return parse_properties(log, " bytes spill stores");
}

std::map<std::string, std::size_t> parse_stack_frames(std::string_view log) {
  return parse_properties(log, " bytes stack frame");
}

}  // namespace cukiln::detail
