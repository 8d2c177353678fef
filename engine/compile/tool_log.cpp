#include "compile/tool_log.hpp"

#include <optional>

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

/// "k.cu(3): warning #177-D: text". A file name may itself hold brackets and colons.
std::optional<LocatedLine> read_located(std::string_view line) {
  for (auto close = line.find("): "); close != std::string_view::npos;
       close = line.find("): ", close + 1)) {
    const auto open = close == 0 ? close : line.find_last_not_of("0123456789", close - 1);
    if (open == std::string_view::npos || line[open] != '(' || open + 1 >= close) continue;
    const auto rest = line.substr(close + 3);
    const auto colon = rest.substr(0, 32).find(':');
    if (colon == std::string_view::npos) continue;
    const auto label = rest.substr(0, colon);
    if (label.find_first_of("(./") != std::string_view::npos) continue;
    if (!read_severity(label) && !label.starts_with("note") && !label.starts_with("remark"))
      continue;
    return LocatedLine{line.substr(0, open), parse_count(line.substr(open + 1, close - open - 1)),
                       label, trim(rest.substr(colon + 1))};
  }
  return std::nullopt;
}

/// "ptxas application ptx input, line 30; error   : text", "nvrtc: error: text", "error   : text".
std::optional<LogMessage> read_unlocated(std::string_view line) {
  line = trim(line);
  if (line.starts_with("nvrtc: ")) line.remove_prefix(7);
  const auto colon = line.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto label = line.substr(0, colon);
  const auto text = trim(line.substr(colon + 1));
  const auto severity = read_severity(label.substr(label.rfind(';') + 1));
  if (!severity || contains(text, "aborted due to errors")) return std::nullopt;
  return LogMessage{.tool = label.starts_with("ptxas") ? Tool::assembler : Tool::other,
                    .severity = *severity,
                    .line = parse_count(between(label, ", line ", ";")),
                    .text = std::string(text)};
}

}  // namespace

std::vector<LogMessage> parse_log(std::string_view log) {
  std::vector<LogMessage> messages;
  bool excerpt_follows = false;  // The indented lines that come next belong to the last message.
  bool caret_follows = false;
  while (!log.empty()) {
    const auto line = take_line(log);
    const auto bare = trim(line);
    if (excerpt_follows && line.starts_with("  ")) {
      auto& last = messages.back();
      if (bare == "^") {
        if (caret_follows) last.column = static_cast<int>(line.find('^')) - 1;
        caret_follows = false;
      } else if (line.starts_with("          ") &&
                 (bare.starts_with("detected during") || bare.starts_with("instantiation of") ||
                  bare.starts_with("argument types are"))) {
        if (bare != "detected during:") last.notes.emplace_back(bare);
      }
    } else if (const auto located = read_located(line)) {
      const auto severity = read_severity(located->label);
      caret_follows = severity.has_value();
      if (severity) {
        messages.push_back({Tool::front_end, *severity, std::string(located->file), located->line,
                            0, std::string(located->text)});
      } else if (!messages.empty() && located->label.starts_with("note")) {
        messages.back().notes.push_back(std::string(located->file) + ":" +
                                        std::to_string(located->line) + ": " +
                                        std::string(located->text));
      }
      excerpt_follows = !messages.empty();
    } else {
      excerpt_follows = false;
      if (auto message = read_unlocated(line)) messages.push_back(std::move(*message));
    }
  }
  return messages;
}

std::map<std::string, std::size_t> parse_spills(std::string_view log) {
  constexpr std::string_view heading = "Function properties for ";
  std::map<std::string, std::size_t> spills;
  while (!log.empty()) {
    const auto line = take_line(log);
    const auto start = line.find(heading);
    if (start == std::string_view::npos) continue;
    if (const auto bytes =
            parse_unsigned(between(take_line(log), "frame, ", " bytes spill stores"))) {
      spills[std::string(trim(line.substr(start + heading.size())))] = *bytes;
    }
  }
  return spills;
}

}  // namespace cukiln::detail
