#include "compile/explain/syntax.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

Diagnostic syntax_error(Place place, std::string message, std::string fix) {
  return at(std::move(place),
            {.code = code::compile_error, .message = std::move(message), .fix = std::move(fix)});
}

/// The '}' of a class whose declaration runs on into the next one, near token `index`.
std::optional<std::size_t> class_without_semicolon(const SourceFiles::File& file,
                                                   std::size_t index) {
  const auto& code = file.outline.code;
  for (auto i = index; i > 0 && !file.outline.partners.empty() && code[i - 1].text != ";"; --i) {
    if (code[i - 1].text != "}") continue;
    const auto gap =
        file.text().substr(file.offset_of(code[i - 1].text),
                           file.offset_of(code[i].text) - file.offset_of(code[i - 1].text));
    for (auto j = file.outline.partners[i - 1]; j-- > 0 && !is_listed(code[j].text, "; { } ) =");) {
      if (is_listed(code[j].text, "struct class union enum") && contains(gap, "\n")) return i - 1;
    }
    break;
  }
  return std::nullopt;
}

const Outline::Macro* unbalanced_macro_in(std::string_view line, const Outline& outline) {
  const auto words = tokens_in(line);
  for (const auto& macro : outline.macros) {
    if (!words.contains(macro.name)) continue;
    int depth = 0;
    for (const auto& token : macro.rest)
      depth += token.text == "(" ? 1 : token.text == ")" ? -1 : 0;
    if (depth != 0) return &macro;
  }
  return nullptr;
}

}  // namespace

std::optional<Diagnostic> explain_syntax(const LogMessage& error, const SourceFiles& program,
                                         Spot spot) {
  const auto& file = program.files()[spot.file];
  const auto& code = file.outline.code;
  const auto token = std::partition_point(code.begin(), code.end(), [&](const SourceToken& other) {
    return file.offset_of(other.text) < spot.offset;
  });
  if (token == code.begin() || token == code.end()) return std::nullopt;
  const auto after = [&](const SourceToken& last) {
    return program.place({spot.file, file.offset_of(last.text) + last.text.size()});
  };
  const auto& previous = *(token - 1);
  const auto here = program.place(spot);

  if (error.mentions("__packed_bit_field")) {
    return syntax_error(here,
                        "this class has a bit-field under #pragma pack, which NVRTC places "
                        "otherwise than the host",
                        "in place of the pragma, declare the class __attribute__((packed))");
  }
  if (const auto brace = class_without_semicolon(file, token - code.begin()))
    return syntax_error(after(code[*brace]), "expected a ';' after this type's definition",
                        "add the semicolon");
  if (error.is(MessageKind::expected_semicolon) && after(previous).line < here.line)
    return syntax_error(after(previous), "expected a ';' at the end of this line",
                        "add the semicolon");
  if ((token->text == "{" && previous.text == "(" && error.is(MessageKind::expected_expression)) ||
      error.is(MessageKind::statement_expression)) {
    return syntax_error(here,
                        "a statement expression, ({ ... }), that returns from its function is a "
                        "GNU extension that NVRTC lacks",
                        "move the return out of it, into a statement of its own");
  }
  if (token->text == "}" && error.is(MessageKind::expected_declaration)) {
    return syntax_error(here, "this '}' closes nothing",
                        "remove it, or add the '{' that is missing before it");
  }
  if (const auto* macro = unbalanced_macro_in(here.source_line, file.outline);
      macro != nullptr && error.is(MessageKind::expected_token)) {
    auto diagnostic =
        syntax_error(here,
                     fmt::format("{}, as the parentheses of the macro '{}' do not pair", error.text,
                                 macro->name),
                     "correct the macro");
    diagnostic.notes = {
        fmt::format("{}: it is defined here",
                    to_string(program.place({spot.file, file.offset_of(macro->name)})))};
    return diagnostic;
  }
  const auto has_the_count = [](const LogNote& note) {
    return note.is(MessageKind::rejected_candidate);
  };
  if (contains(here.source_line, "_sync(") &&
      (error.is(MessageKind::too_few_arguments) ||
       (error.is(MessageKind::no_matching_warp_function) &&
        std::none_of(error.notes.begin(), error.notes.end(), has_the_count)))) {
    return syntax_error(here, "this warp function is called with too few arguments",
                        "its first argument is the mask of the lanes that take part: 0xffffffff "
                        "for the whole warp");
  }
  const auto index = static_cast<std::size_t>(token - code.begin());
  if (error.is(MessageKind::incomplete_type)) {
    if (file.outline.at(index + 1) == "[" && file.outline.at(index + 2) == "]" &&
        file.outline.at(index + 4) == "}")
      return syntax_error(
          here, "a last member without a size is a GNU extension that NVRTC lacks",
          "remove the member, and reach the elements through a pointer past the struct");
  }
  if (token->text == "." && file.outline.at(index + 2) == "." &&
      error.is(MessageKind::expected_colon))
    return syntax_error(here, "a range in a case label is a GNU extension that NVRTC lacks",
                        "list each value, or use an if");
  if (previous.text == "restrict" && token->is_word())
    return syntax_error(here, "'restrict' is C, and kernels are C++", "use __restrict__");
  if (token->text == ":" && previous.text == "?")
    return syntax_error(here, "a ?: b is a GNU extension that NVRTC lacks", "write a ? a : b");
  if (error.is(MessageKind::incompatible_declaration) && contains(here.source_line, "extern") &&
      contains(here.source_line, "__shared__")) {
    return syntax_error(here,
                        "this extern __shared__ array is declared elsewhere with another type",
                        "give each type's array its own name, or declare it as char[] and cast it");
  }
  return std::nullopt;
}

bool suggests_cpp20(const LogMessage& error, const SourceFiles& program) {
  const auto line = program.sources().place(error.file, error.line, 0).source_line;
  const auto tokens = tokenize(line);
  return error.is(MessageKind::cpp20_feature) || contains(line, "<=>") ||
         (error.is(MessageKind::expected_expression) && error.column > 0 &&
          line.compare(std::min<std::size_t>(error.column - 1, line.size()), 1, ".") == 0) ||
         std::any_of(tokens.begin(), tokens.end(), [](const SourceToken& token) {
           return is_listed(token.text, "concept requires consteval constinit char8_t default");
         });
}

std::optional<Diagnostic> explain_unclosed_brace(const SourceFiles& program) {
  for (std::size_t index = 0; index < program.files().size(); ++index) {
    const auto& file = program.files()[index];
    if (file.outline.unclosed_brace.empty()) continue;
    return syntax_error(program.place({index, file.offset_of(file.outline.unclosed_brace)}),
                        "expected a '}' to close this '{'",
                        "add the closing brace where the block ends");
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
