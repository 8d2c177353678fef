#include "compile/explain/back_end.hpp"

#include <algorithm>
#include <utility>

#include "compile/explain/architecture.hpp"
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

Place place_of(const LogMessage& message, const Origin& origin) {
  const auto inner_line = parse_count(message.subject(MessageKind::at_ptx_line));
  const int line = message.line > 0 ? message.line : inner_line;
  if (line > 0) return origin.place({line});
  const auto symbol = message.subject(MessageKind::about_symbol);
  return origin.place_of_symbol(symbol.empty() ? message.subject(MessageKind::about_entry)
                                               : symbol);
}

}  // namespace

Diagnostic explain_back_end(const LogMessage& message, const Origin& origin, Architecture target) {
  Diagnostic result{message.severity, code::invalid_ptx, readable(message.text)};
  const bool is_error = message.severity == Severity::error;
  if (!is_error) result.code = code::compile_warning;
  if (apply_hint(message.text, result) || !is_error)
    return at(place_of(message, origin), std::move(result));

  read_architecture(message, origin, target, result);
  if (result.code == code::architecture_mismatch)
    return at(place_of(message, origin), std::move(result));
  if (message.tool != LogMessage::Tool::assembler) {
    result.code = code::link_error;
    result.fix =
        "check that all units were built for this architecture, by this release of CUDA or an "
        "older one";
  } else if (origin.sources) {
    result.message = "the generated PTX is invalid: " + result.message;
    result.fix =
        "check the inline asm here: its operands, its types, and a ';' after each instruction";
  } else {
    result.fix =
        "correct it as the PTX ISA describes; every register and symbol must be declared before "
        "its use";
  }
  return at(place_of(message, origin), std::move(result));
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
    Diagnostic plain{.message = readable(message.text)};
    if (toolkit != nullptr && is_error && message.tool == LogMessage::Tool::assembler &&
        !message.is(MessageKind::ptx_syntax_error) && !apply_hint(message.text, plain) &&
        ++searches <= most_searches) {
      if (const auto needed = architecture_for_ptx(origin.ptx, message, errors, *toolkit)) {
        diagnostic.message = plain.message;
        blame_architecture(*needed, target, origin.sources.has_value(), diagnostic);
      }
    }
    diagnostics.push_back(std::move(diagnostic));
  }
  return diagnostics;
}

}  // namespace cukiln::detail
