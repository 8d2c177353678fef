#include "compile/explain/characters.hpp"

#include <algorithm>
#include <array>

namespace cukiln::detail {
namespace {

struct Lookalike {
  char32_t first;
  char32_t last;
  const char* description;
  std::string_view ascii;  // Empty if it should just go.
};

constexpr auto lookalikes = std::to_array<Lookalike>({
    {0xA0, 0xA0, "a no-break space", " "},
    {0xAD, 0xAD, "a soft hyphen", ""},
    {0xD7, 0xD7, "a multiplication sign", "*"},
    {0xF7, 0xF7, "a division sign", "/"},
    {0x37E, 0x37E, "a Greek question mark", ";"},
    {0x391, 0x3C9, "a Greek letter", "the Latin letter that it resembles"},
    {0x400, 0x52F, "a Cyrillic letter", "the Latin letter that it resembles"},
    {0x2000, 0x200A, "a typographic space", " "},
    {0x200B, 0x200F, "an invisible character", ""},
    {0x2010, 0x2013, "a dash", "-"},
    {0x2014, 0x2015, "a long dash", "--"},
    {0x2018, 0x201B, "a curly quote", "'"},
    {0x201C, 0x201F, "a curly quote", "\""},
    {0x2026, 0x2026, "an ellipsis", "..."},
    {0x2028, 0x202E, "an invisible character", ""},
    {0x202F, 0x202F, "a no-break space", " "},
    {0x2060, 0x2069, "an invisible character", ""},
    {0x2192, 0x2192, "an arrow", "->"},
    {0x2212, 0x2212, "a minus sign", "-"},
    {0x2217, 0x2217, "an asterisk operator", "*"},
    {0x2260, 0x2260, "a not-equal sign", "!="},
    {0x2264, 0x2264, "a less-or-equal sign", "<="},
    {0x2265, 0x2265, "a greater-or-equal sign", ">="},
    {0x3000, 0x3000, "an ideographic space", " "},
    {0xFEFF, 0xFEFF, "a byte-order mark", ""},
});

Diagnostic explain_character(std::string_view character) {
  Diagnostic result{.code = code::invalid_text,
                    .message = fmt::format("stray {} in the code", describe_character(character)),
                    .fix = "remove it, or replace it with its ASCII form"};
  const auto point = read_character(character).point;
  if (!point) {
    result.fix = "save the file as UTF-8, or remove the character";
  } else if (*point > 0xFF00 && *point < 0xFF5F) {
    result.message += ", a full-width character";
    result.fix = fmt::format("replace it with '{}'", static_cast<char>(*point - 0xFEE0));
  }
  for (const auto& row : lookalikes) {
    if (!point || *point < row.first || *point > row.last) continue;
    result.message += fmt::format(", {}", row.description);
    result.fix = row.ascii.empty()  ? "remove it"
                 : row.ascii == " " ? "replace it with a plain space"
                                    : fmt::format("replace it with {}", row.ascii);
    result.notes = {"word processors and web pages change quotes, dashes and spaces"};
  }
  return result;
}

/// Whether a name is undefined that has this Greek or Cyrillic letter among Latin ones.
bool disguises_name(const LogMessage& error, std::string_view character) {
  const unsigned point = read_character(character).point.value_or(0);
  const auto name = error.subject(MessageKind::undefined_identifier);
  const auto escapes = static_cast<std::size_t>(std::count(name.begin(), name.end(), '\\'));
  return point >= 0x391 && point <= 0x52F && name.size() > escapes * 6 + 1 &&
         (contains(name, fmt::format("\\u{:04X}", point)) ||
          contains(name, fmt::format("\\u{:04x}", point)));
}

}  // namespace

std::optional<Diagnostic> explain_pasted_text(const LogMessage& error, const SourceFiles& program,
                                              Spot spot) {
  const auto& file = program.files()[spot.file];
  auto rest = file.text().substr(file.text().substr(0, spot.offset).rfind('\n') + 1);
  const auto line = take_line(rest);
  const auto blame = [&](std::string_view part, Diagnostic diagnostic) {
    return at(program.place({spot.file, file.offset_of(part)}), std::move(diagnostic));
  };

  if (trim(line).starts_with("```")) {
    return blame(trim(line), {.code = code::invalid_text,
                              .message = "a Markdown code fence (```) is left in the source",
                              .fix = "remove this line, and the fence that closes it"});
  }
  if (line.starts_with("<<<<<<<") || trim(line) == "=======" || line.starts_with(">>>>>>>")) {
    return blame(line, {.code = code::invalid_text,
                        .message = "the marker of a merge conflict is left in the source",
                        .fix = "keep one side of the conflict, and remove its three markers"});
  }
  const auto tokens =
      trim(line).starts_with('#') ? tokens_of_directive(trim(line)) : tokenize(line);
  if (error.is(MessageKind::expected_declaration) && !tokens.empty() &&
      tokens[0].kind == SourceToken::Kind::number &&
      file.offset_of(tokens[0].text) == spot.offset) {
    return blame(tokens[0].text,
                 {.code = code::invalid_text,
                  .message = "a line number seems to have been pasted with the code",
                  .fix = "remove the number from the start of each line"});
  }
  const bool is_stray =
      error.is(MessageKind::unrecognized_token) || error.is(MessageKind::expected_file_name);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const auto text = tokens[i].text;
    const auto is_this = [text](std::string_view other) { return other.data() == text.data(); };
    // On its own, a line cannot tell whether it begins inside a comment.
    if (tokens[i].kind == SourceToken::Kind::foreign && !is_foreign_letter(text) &&
        (is_stray ||
         std::any_of(file.outline.foreign.begin(), file.outline.foreign.end(), is_this)))
      return blame(text, explain_character(text));
    if (tokens[i].kind == SourceToken::Kind::foreign && disguises_name(error, text))
      return blame(text, explain_character(text));
    if (is_stray && (text[0] & 0x80) == 0 && (text[0] < ' ' || text[0] == 0x7F))
      return blame(text, explain_character(text));
    const auto entity = line.substr(offset_in(line, text),
                                    i + 2 < tokens.size() ? tokens[i + 1].text.size() + 2 : 0);
    if (is_listed(entity, "&lt; &gt; &amp; &quot; &nbsp;")) {
      return blame(text,
                   {.code = code::invalid_text,
                    .message = fmt::format("the HTML entity '{}' is left in the code", entity),
                    .fix = "write < for &lt;, > for &gt;, & for &amp; and \" for &quot;"});
    }
  }
  // An error in a macro's text is reported where the macro is used.
  for (const auto character : file.outline.foreign) {
    if (is_stray && !error.is(MessageKind::expected_file_name) && !is_foreign_letter(character) &&
        !word_at(file.text(), spot.offset).empty())
      return blame(character, explain_character(character));
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
