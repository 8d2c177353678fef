#include "compile/explain/back_end.hpp"

#include <algorithm>
#include <utility>

#include "compile/explain/architecture.hpp"
#include "compile/explain/operands.hpp"
#include "compile/messages/advice.hpp"
#include "compile/messages/hints.hpp"
#include "compile/messages/readable.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

/// Each takes up to one run of the assembler for every architecture.
constexpr int most_searches = 3;

/// What the words alone tell, as in "requires .target sm_80 or higher".
void read_architecture(const LogMessage& message, const Origin& origin, Architecture target,
                       Diagnostic& diagnostic) {
  if (const auto needed = parse_architecture(message.subject(MessageKind::needs_target))) {
    blame_architecture(*needed, target, origin.sources.has_value(), diagnostic);
  } else if (message.is(MessageKind::wrong_target)) {
    diagnostic.code = code::architecture_mismatch;
    diagnostic.fix = fmt::format("{} an architecture that has it",
                                 origin.sources ? "compile for" : "set .target to");
  }
}

int ptx_line_of(const LogMessage& message) {
  return message.line > 0 ? message.line : parse_count(message.subject(MessageKind::at_ptx_line));
}

Place place_of(const LogMessage& message, const Origin& origin) {
  const int line = ptx_line_of(message);
  if (line > 0) return origin.place({line});
  const auto symbol = message.subject(MessageKind::about_symbol);
  return origin.place_of_symbol(symbol.empty() ? message.subject(MessageKind::about_entry)
                                               : symbol);
}

/// Line information leads to the start of an asm statement, which may have many lines.
void name_strange_character(const Origin& origin, int ptx_line, Diagnostic& diagnostic) {
  constexpr int most_lines = 64;
  const auto line = place_in("", origin.ptx, ptx_line).source_line;
  const auto found = std::find_if(line.begin(), line.end(), [](char c) { return (c & 0x80) != 0; });
  if (found == line.end()) return;
  std::string character(found, line.end());
  character.resize(read_character(character).size);
  apply_hint("Unexpected non-ASCII character", diagnostic);
  diagnostic.message = fmt::format("the inline asm holds {}, but PTX is ASCII, even in comments",
                                   describe_character(character));
  if (!origin.sources || diagnostic.line == 0) return;
  for (int number = diagnostic.line; number < diagnostic.line + most_lines; ++number) {
    const auto text = origin.sources->place(diagnostic.file, number, 0).source_line;
    const auto column = text.find(character);
    if (column == std::string::npos) continue;
    auto place = origin.sources->place(diagnostic.file, number, static_cast<int>(column) + 1);
    diagnostic = at(std::move(place), std::move(diagnostic));
    return;
  }
}

void advise(const LogMessage& message, const Origin& origin, Diagnostic& diagnostic) {
  const std::string advice(advice_for(message.text));
  if (message.severity != Severity::error) {
    diagnostic.fix = advice;
  } else if (message.tool != LogMessage::Tool::assembler) {
    diagnostic.code = code::link_error;
    diagnostic.fix = !advice.empty() ? advice
                                     : "check that all units were built for this architecture, by "
                                       "this release of CUDA or an "
                                       "older one";
  } else if (origin.sources) {
    diagnostic.message = "the generated PTX is invalid: " + diagnostic.message;
    diagnostic.fix =
        "check the inline asm here: " +
        (!advice.empty() ? advice : "its operands, its types, and a ';' after each instruction");
  } else {
    diagnostic.fix = !advice.empty() ? advice : "correct it as the PTX ISA describes";
  }
}

/// What takes further runs of the assembler.
void search_for_cause(const LogMessage& message, const std::vector<LogMessage>& errors,
                      const Origin& origin, Architecture target, const Toolkit& toolkit,
                      Diagnostic& diagnostic) {
  if (const auto named = parse_architecture(message.subject(MessageKind::version_lacks_target))) {
    if (const auto version = first_ptx_for(*named, toolkit))
      diagnostic.fix = fmt::format("raise .version to {} or later", to_string(*version));
    return;
  }
  if (const auto needed = architecture_for_ptx(origin.ptx, message, errors, toolkit)) {
    diagnostic.message = readable(message.text);
    blame_architecture(*needed, target, origin.sources.has_value(), diagnostic);
  } else if (message.is(MessageKind::operand_mismatch)) {
    blame_operand(origin, message.line, target, toolkit, diagnostic);
  }
}

}  // namespace

Diagnostic explain_back_end(const LogMessage& message, const Origin& origin, Architecture target) {
  const bool is_error = message.severity == Severity::error;
  auto result = at(place_of(message, origin),
                   {message.severity, is_error ? code::invalid_ptx : code::compile_warning,
                    readable(message.text)});
  if (!origin.sources) note_producer(origin.ptx, ptx_line_of(message), result);
  if (apply_hint(message.text, result)) {
    if (message.is(MessageKind::non_ascii))
      name_strange_character(origin, ptx_line_of(message), result);
    if (const auto version = message.subject(MessageKind::needs_version); !version.empty())
      result.fix = fmt::format("raise .version to {} or later", version);
    return result;
  }
  if (origin.sources && message.is(MessageKind::ptx_syntax_error)) {  // As CUDA 12.0 words it.
    name_strange_character(origin, message.line, result);
    if (result.code == code::invalid_text) return result;
  }
  if (is_error) read_architecture(message, origin, target, result);
  if (result.code != code::architecture_mismatch) advise(message, origin, result);
  return result;
}

std::vector<Diagnostic> explain_back_end(std::vector<LogMessage> messages, const Origin& origin,
                                         Architecture target, const Toolkit* toolkit) {
  const auto warnings = std::stable_partition(
      messages.begin(), messages.end(),
      [](const LogMessage& message) { return message.severity == Severity::error; });
  const std::vector errors(messages.begin(), warnings);
  // "Unknown symbol" is the cause of the "Arguments mismatch" that comes before it.
  std::stable_sort(messages.begin(), warnings, [](const LogMessage& a, const LogMessage& b) {
    return std::pair(a.line, !a.is(MessageKind::unknown_symbol)) <
           std::pair(b.line, !b.is(MessageKind::unknown_symbol));
  });
  messages.resize(std::min(messages.size(), max_diagnostics));

  std::vector<Diagnostic> diagnostics;
  int searches = 0;
  int failed_line = -1;
  for (const auto& message : messages) {
    const bool is_error = message.severity == Severity::error;
    auto diagnostic = explain_back_end(message, origin, target);
    const auto repeats = [&diagnostic](const Diagnostic& other) {
      return other.line == diagnostic.line && other.file == diagnostic.file &&
             (other.message == diagnostic.message ||
              (other.code == code::architecture_mismatch && other.line > 0));
    };
    if (std::any_of(diagnostics.begin(), diagnostics.end(), repeats)) continue;
    if (is_error && message.line > 0 && std::exchange(failed_line, message.line) == message.line) {
      diagnostics.back().notes.push_back(readable(message.text));
      continue;
    }
    Diagnostic hinted;
    if (toolkit != nullptr && is_error && message.tool == LogMessage::Tool::assembler &&
        !message.is(MessageKind::ptx_syntax_error) &&
        (!apply_hint(message.text, hinted) || message.is(MessageKind::version_lacks_target)) &&
        ++searches <= most_searches)
      search_for_cause(message, errors, origin, target, *toolkit, diagnostic);
    diagnostics.push_back(std::move(diagnostic));
  }
  return diagnostics;
}

}  // namespace cukiln::detail
