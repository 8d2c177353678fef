#include "compile/tools/precompiled_header.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compile/messages/tool_log.hpp"
#include "compile/request/raw_options.hpp"
#include "compile/request/tool_options.hpp"
#include "compile/scan/tokens.hpp"
#include "platform/digest.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

constexpr auto stop_here = "\n#pragma nv_hdrstop\n";
/// Expanding this is an error even where the result is quoted or dropped, and in a system header.
constexpr auto trap = "__has_cpp_attribute(1 1)";

/// The macro, if this is the header for a define that takes no arguments.
std::optional<std::string> macro_defined_by(const NamedText& header) {
  if (!header.name.starts_with(define_prefix)) return std::nullopt;
  const auto name = header.name.substr(define_prefix.size());
  std::string_view rest = header.text;
  const bool is_plain = take_line(rest).starts_with(fmt::format("#define {} ", name)) &&
                        (trim(rest).empty() || trim(rest) == "#pragma once");
  return is_plain ? std::optional(name) : std::nullopt;
}

std::set<std::string> pre_included(const NvrtcInput& input) {
  const auto names = values_of(input.arguments, {"--pre-include", "-include"});
  return {names.begin(), names.end()};
}

void name_file(NvrtcInput& input, const char* option, const std::string& path) {
  input.arguments.insert(input.arguments.end(), {option + path, "--pch-messages=false"});
}

/// The preamble alone, with a trap for the value of each of these macros. So the compiler itself
/// proves that they are unread, though a header may paste a name together.
class TrappedPreamble {
 public:
  TrappedPreamble(const Preamble& preamble, const std::vector<std::string>& macros)
      : input(preamble.input) {
    input.name_expressions.clear();
    for (auto& header : input.texts) {
      const auto macro = macro_defined_by(header);
      if (macro && std::count(macros.begin(), macros.end(), *macro) > 0)
        header.text =
            fmt::format("#define __cukiln_unread {}\n#define {} __cukiln_unread\n", trap, *macro);
    }
    auto& text = input.texts.front().text;
    text.resize(preamble.directives_size);
    text += stop_here;
    text += "#undef __cukiln_unread\n#define __cukiln_unread 0x5eed1e55\n";
    for (const auto& macro : macros)  // A header may have defined it anew.
      text += fmt::format("#if {} != __cukiln_unread\n#error\n#endif\n", macro);
    // That shows that the trap works, and leaves the back end nothing to do.
    last_line_ = 1 + count_newlines(text);
    text += macros.empty() ? "#error\n" : fmt::format("#if {}\n#endif\n", trap);
  }

  /// Nothing if there is more than the headers' warnings and the error that ends the compile.
  std::optional<std::string> warnings_in(const NvrtcOutput& output) const {
    const auto& source = input.texts.front().name;
    auto messages = parse_log(output.log);
    const auto is_expected = [&](const LogMessage& message) {
      return message.file == source && message.line == last_line_;
    };
    const auto cannot_be_repeated = [&source](const LogMessage& message) {
      return message.severity == Severity::error || message.line == 0 || message.file == source ||
             message.file.starts_with(define_prefix) ||
             message.is(MessageKind::unusable_precompiled_header);
    };
    if (std::erase_if(messages, is_expected) == 0 ||
        std::any_of(messages.begin(), messages.end(), cannot_be_repeated))
      return std::nullopt;
    return std::string(log_before(output.log, source, last_line_));
  }

  NvrtcInput input;

 private:
  int last_line_ = 0;
};

PrecompiledHeader precompile_without(const Preamble& preamble, std::vector<std::string> macros,
                                     const Toolkit& toolkit) {
  TrappedPreamble trapped(preamble, macros);
  PrecompiledHeader made{{.unread_macros = std::move(macros)},
                         std::make_shared<const Descriptor>(Descriptor::memory_file())};
  auto& record = made.record;
  name_file(trapped.input, "--create-pch=", made.file->path());
  const auto start = std::chrono::system_clock::now();
  HeaderListing listing;
  const auto output = listing.run(toolkit, trapped.input, record.dependencies);
  record.dependencies.require_unchanged_since(start);
  for (const auto& [path, stamp] : toolkit.fingerprint())
    record.dependencies.note_stamp(path, stamp);
  const auto& texts = preamble.input.texts;
  for (std::size_t i = 1; i < texts.size(); ++i) {
    if (listing.last().in_memory.contains(texts[i].name) && texts[i] == trapped.input.texts[i])
      record.digests[texts[i].name] = digest_of(texts[i].text);
  }
  if (listing.last().names_source) record.source = texts.front().name;
  const auto warnings = trapped.warnings_in(output);
  record.log = warnings.value_or("");
  record.is_refused = !warnings || made.file->size() == 0;
  if (record.is_refused) made.file = nullptr;
  return made;
}

}  // namespace

void set_header_heap(const Toolkit& toolkit) {
  toolkit.nvrtc().nvrtcSetPCHHeapSize(header_heap_bytes);
}

std::optional<std::string_view> leading_directives(std::string_view source, int last_line) {
  auto wanted = source;
  for (int line = 0; line < last_line && !wanted.empty(); ++line) take_line(wanted);
  const auto enough = source.size() - wanted.size();
  std::size_t end = 0;
  int depth = 0;
  for (const auto& token : tokenize(source)) {
    const auto offset = offset_in(source, token.text);
    if (token.kind != SourceToken::Kind::directive || (depth == 0 && offset >= enough)) break;
    const auto words = tokens_of_directive(token.text);
    const auto name = words.empty() ? "" : words[0].text;
    if (name == "line" || (!name.empty() && is_digit(name[0])) || contains(token.text, "hdrstop") ||
        contains(token.text, "no_pch"))
      return std::nullopt;
    depth += name.starts_with("if") ? 1 : name == "endif" ? -1 : 0;
    if (depth == 0) end = offset + token.text.size();
  }
  return source.substr(0, end);
}

bool PreambleRecord::serves(const NvrtcInput& input) const {
  const auto is_edited = [this](const NamedText& text) {
    const auto digest = digests.find(text.name);
    return digest != digests.end() && digest->second != digest_of(text.text);
  };
  return (source.empty() || source == input.texts.front().name) &&
         std::none_of(input.texts.begin() + 1, input.texts.end(), is_edited) &&
         dependencies.hold({});
}

std::string Preamble::key() const {
  const auto& source = input.texts.front();
  std::vector<std::string> parts{source.text.substr(0, directives_size), current_directory(),
                                 directory_of(source.name)};
  parts.insert(parts.end(), input.arguments.begin(), input.arguments.end());
  const auto always_read = pre_included(input);
  for (auto text = input.texts.begin() + 1; text != input.texts.end(); ++text) {
    const bool counts = always_read.contains(text->name) && !macro_defined_by(*text);
    parts.insert(parts.end(), {text->name, counts ? digest_of(text->text) : ""});
  }
  return digest_of(join(parts, std::string_view("\0", 1)));
}

PrecompiledHeader Preamble::precompile(const Toolkit& toolkit) const {
  std::vector<std::string> macros;
  const auto always_read = pre_included(input);
  for (const auto& header : input.texts) {
    const auto macro = macro_defined_by(header);
    if (macro && always_read.contains(header.name)) macros.push_back(*macro);
  }
  auto made = precompile_without(*this, macros, toolkit);
  if (!made.record.is_refused || macros.empty()) return made;

  // If none of several is expanded while the others have their values, none is when all are
  // trapped.
  const auto is_read = [&](const std::string& macro) {
    const TrappedPreamble trapped(*this, {macro});
    Dependencies unused;
    auto output = HeaderListing().preprocess(toolkit, trapped.input, unused);
    output.log = without_placeless_errors(output.log);
    return !trapped.warnings_in(output);
  };
  if (macros.size() == 1 || std::erase_if(macros, is_read) == 0) macros.clear();
  return precompile_without(*this, macros, toolkit);
}

NvrtcInput Preamble::replaced_by(const PreambleRecord& record, const std::string& path) const {
  auto result = input;
  auto& text = result.texts.front().text;
  std::string seam = stop_here;
  for (const auto& macro : record.unread_macros)
    seam += fmt::format("#undef {0}\n#include \"{1}{0}\"\n", macro, define_prefix);
  // What follows the directives begins with the end of their last line.
  seam += fmt::format("#line {}\n",
                      1 + count_newlines(std::string_view(text).substr(0, directives_size)));
  text.insert(directives_size, seam);
  name_file(result, "--use-pch=", path);
  return result;
}

std::string digest_of_output(const NvrtcOutput& output) {
  std::vector parts{std::to_string(output.status), output.ptx, output.cubin, output.lto_ir};
  for (const auto& [expression, symbol] : output.symbols) parts.push_back(symbol);
  for (const auto& message : parse_log(output.log))
    parts.push_back(fmt::format("{}:{}: {}", message.file, message.line, message.text));
  return digest_of(join(parts, std::string_view("\0", 1)));
}

}  // namespace cukiln::detail
