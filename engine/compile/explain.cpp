#include "compile/explain.hpp"

#include <algorithm>
#include <array>

#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "toolkit/packages.hpp"

namespace cukiln::detail {
namespace {

/// With symbols demangled and sizes in decimal.
std::string readable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto length =
        std::find_if_not(text.begin(), text.end(), is_word_character) - text.begin();
    const auto word = text.substr(0, std::max<std::ptrdiff_t>(length, 1));
    text.remove_prefix(word.size());
    const bool is_size =
        word.starts_with("0x") && (text.starts_with(" bytes") || text.starts_with(" max"));
    const auto size = is_size ? parse_unsigned(word.substr(2), 16) : std::nullopt;
    result += size ? std::to_string(*size) : demangle(word);
  }
  return result;
}

struct Hint {
  std::string_view phrase;
  const char* code;
  const char* fix;
};

constexpr auto fewer_parameters = "pass the large argument in a buffer or a __constant__ variable";

constexpr std::array<Hint, 10> hints{{
    {"too much shared data", code::resource_limit,
     "use dynamic shared memory (extern __shared__, sized by Launch::shared_bytes or --shared), "
     "which may be larger"},
    {"too much global constant data", code::resource_limit,
     "make some __constant__ variables __device__"},
    {"Formal parameter space overflowed", code::resource_limit, fewer_parameters},
    {"too much parameter space", code::resource_limit, fewer_parameters},
    {"regcount of", code::resource_limit,
     "relax the kernel's __launch_bounds__, or limit every unit's registers with -maxrregcount"},
    {"does not support .target", code::invalid_ptx,
     "raise .version to one that knows this .target"},
    {"requires PTX ISA", code::invalid_ptx, "raise .version, which may need a newer toolkit"},
    {"Undefined reference to", code::unresolved_symbol,
     "link the source that defines it (Options::link, or --link FILE)"},
    {"Multiple definition of", code::duplicate_symbol, "keep one definition"},
    {"unrecognized option", code::invalid_option,
     "remove it, and give each option as an element of its own"},
}};

Diagnostic with_hint(const LogMessage& message, Diagnostic diagnostic) {
  diagnostic.severity = message.severity;
  diagnostic.notes.insert(diagnostic.notes.begin(), message.notes.begin(), message.notes.end());
  if (message.severity == Severity::warning) {
    diagnostic.code = code::compile_warning;
    diagnostic.fix.clear();
  }
  for (const auto& hint : hints) {
    if (!contains(message.text, hint.phrase)) continue;
    diagnostic.code = hint.code;
    diagnostic.fix = hint.fix;
    break;
  }
  return diagnostic;
}

Diagnostic explain_missing_header(const std::string& header, const Options& options,
                                  const Toolkit& toolkit) {
  if (is_in_absent_package(header, toolkit.headers().directories)) return toolkit.missing(header);
  auto searched = options.include_dirs;
  searched.insert(searched.end(), toolkit.headers().directories.begin(),
                  toolkit.headers().directories.end());
  searched.insert(searched.begin(), "the including file's directory (for quoted names)");
  return {
      .code = code::missing_header,
      .message = fmt::format("cannot find the header '{}'", header),
      .notes = {"searched: " + join(searched)},
      .fix =
          "add its directory (Options::include_dirs, or -I DIR) or pass it in Options::headers; "
          "for a standard header, use its <cuda/std/...> form"};
}

/// The architecture in "requires .target sm_80 or higher".
std::optional<Architecture> required_architecture(std::string_view text) {
  return parse_architecture(between(std::string(text) + " ", "requires .target ", " "));
}

Diagnostic explain_architecture(const LogMessage& message, const Origin& origin,
                                Architecture target) {
  Diagnostic result{.code = code::architecture_mismatch, .message = readable(message.text)};
  const auto needed = required_architecture(message.text);
  const auto remedy = origin.sources ? "compile for" : "set .target to";
  if (needed) {
    if (!ptx_builds_for(*needed, target))
      result.message += ", but the target is " + to_string(target);
    result.fix = fmt::format("{} {} or later", remedy, to_string(*needed));
    if (origin.sources)
      result.fix +=
          fmt::format(", or guard this code with #if __CUDA_ARCH__ >= {}0", needed->number);
  } else {
    result.fix = fmt::format(
        "{} an architecture that has it; some features exist only on one whose "
        "name ends in 'a', such as sm_90a",
        remedy);
  }
  return result;
}

}  // namespace

std::string missing_header_of(const LogMessage& message) {
  const bool missing = message.text.starts_with("cannot open source file") ||
                       message.text.starts_with("could not open source file");
  return std::string(missing ? between(message.text, "\"", "\"") : "");
}

Diagnostic explain_front_end(const LogMessage& message, const SourceMap& sources,
                             const Options& options, const Toolkit& toolkit) {
  auto place = sources.place(message.file, message.line, message.column);
  if (const auto header = missing_header_of(message); !header.empty()) {
    return at(std::move(place), explain_missing_header(header, options, toolkit));
  }
  auto result =
      with_hint(message, {.code = code::compile_error, .message = readable(message.text)});
  const auto foreign = std::find_if(place.source_line.begin(), place.source_line.end(),
                                    [](char c) { return (c & 0x80) != 0; });
  if (message.text == "unrecognized token" && foreign != place.source_line.end()) {
    result.code = code::invalid_text;
    result.message =
        fmt::format("stray {} in the code", describe_character({foreign, place.source_line.end()}));
    result.fix =
        "replace it with its ASCII form: word processors and web pages change quotes, dashes and "
        "spaces";
  }
  return at(std::move(place), std::move(result));
}

Diagnostic explain_back_end(const LogMessage& message, const Origin& origin, Architecture target) {
  const auto& text = message.text;
  Diagnostic result{.code = code::invalid_ptx, .message = readable(text)};
  if (contains(text, "requires .target") || contains(text, "supported on .target") ||
      contains(text, "cannot be compiled for architecture")) {
    result = explain_architecture(message, origin, target);
  } else if (message.tool != LogMessage::Tool::assembler) {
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
  result = with_hint(message, std::move(result));
  if (result.code != code::invalid_ptx && result.code != code::architecture_mismatch)
    result.message = readable(text);
  return at(message.line > 0 ? origin.place({message.line})
                             : origin.place_of_symbol(between(text, "'", "'")),
            std::move(result));
}

std::vector<LogMessage> most_telling(std::vector<LogMessage> messages) {
  const auto repeats =
      std::unique(messages.begin(), messages.end(), [](const LogMessage& a, const LogMessage& b) {
        return a.text == b.text && a.line == b.line && a.file == b.file;
      });
  messages.erase(repeats, messages.end());
  std::stable_partition(messages.begin(), messages.end(), [](const LogMessage& message) {
    return message.severity == Severity::error;
  });
  messages.resize(std::min(messages.size(), max_diagnostics));
  return messages;
}

std::vector<Diagnostic> explain_back_end_log(std::string_view log, const Origin& origin,
                                             Architecture target) {
  std::vector<Diagnostic> diagnostics;
  for (const auto& message : most_telling(parse_log(log)))
    diagnostics.push_back(explain_back_end(message, origin, target));
  return diagnostics;
}

}  // namespace cukiln::detail
