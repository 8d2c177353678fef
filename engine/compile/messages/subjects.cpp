#include "compile/messages/subjects.hpp"

#include <algorithm>

#include "compile/scan/tokens.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

/// The last name of the qualified name at the caret, or else the first that is followed by "::".
std::optional<MissingName> name_at_caret(const LogMessage& message, const SourceMap& sources,
                                         bool to_the_end, std::string* rest = nullptr) {
  const auto line = sources.place(message.file, message.line, 0).source_line;
  auto offset = static_cast<std::size_t>(std::max(message.column, 1) - 1);
  MissingName missing{"", std::string(word_at(line, offset))};
  if (missing.name.empty()) return std::nullopt;
  if (offset >= 5 && line.compare(offset - 5, 5, "std::") == 0) missing.scope = "std";
  const auto is_qualifier = [&] {
    return line.compare(offset + missing.name.size(), 2, "::") == 0;
  };
  while (is_qualifier() && (to_the_end || missing.name == "std")) {
    offset += missing.name.size() + 2;
    missing = {missing.name, std::string(word_at(line, offset))};
  }
  if (rest != nullptr) *rest = trim(std::string_view(line).substr(offset + missing.name.size()));
  return missing;
}

/// The front end takes an unknown word in `const Word& x` or `WORD void f()` for the name that is
/// being declared.
std::optional<MissingName> name_in_place_of_type(const LogMessage& message,
                                                 const SourceMap& sources) {
  std::string rest;
  auto missing = name_at_caret(message, sources, true, &rest);
  const bool more_follows =
      rest.empty() || is_word_character(rest[0]) || contains("<*&", rest.substr(0, 1));
  if (!missing || missing->name.empty() || is_keyword(missing->name) || !more_follows)
    return std::nullopt;
  return missing;
}

}  // namespace

std::optional<MissingName> missing_name_of(const LogMessage& message, const SourceMap& sources) {
  const std::string_view text = message.text;
  if (message.is(MessageKind::undefined_identifier))
    return MissingName{"", std::string(message.subject(MessageKind::undefined_identifier))};
  if (text.starts_with("the global scope has no \""))
    return MissingName{"", std::string(between(text, "\"", "\""))};
  if (contains(text, "\" has no member \"")) {
    return MissingName{std::string(between(text, "\"", "\"")),
                       std::string(between(text, "has no member \"", "\""))};
  }
  if (text.ends_with(" is not a template")) {
    const auto at_caret = name_at_caret(message, sources, true);
    const auto name = word_at(text, 0);
    if (name.size() + 18 == text.size())
      return MissingName{at_caret && at_caret->name == name ? at_caret->scope : "",
                         std::string(name)};
  }
  if (text.starts_with("name followed by \"::\" must be"))
    return name_at_caret(message, sources, false);
  if (text.starts_with("explicit type is missing") ||
      text.ends_with("no storage class or type specifier"))
    return name_in_place_of_type(message, sources);
  if (text == "qualified name is not allowed") {
    if (auto name = name_at_caret(message, sources, true); name && name->scope == "std")
      return name;
  }
  if (text == "name must be a namespace name") return name_at_caret(message, sources, false);
  return std::nullopt;
}

std::string missing_header_of(const LogMessage& message) {
  const bool missing = message.text.starts_with("cannot open source file") ||
                       message.text.starts_with("could not open source file");
  return std::string(missing ? between(message.text, "\"", "\"") : "");
}

std::vector<std::string_view> quoted_names(std::string_view text) {
  std::vector<std::string_view> names;
  for (auto open = text.find('"'); open != std::string_view::npos; open = text.find('"')) {
    const auto quoted = between(text, "\"", "\"");
    const auto name = quoted.substr(0, quoted.find_first_of("(<"));
    names.push_back(name.substr(name.find_last_of(": ") + 1));
    text.remove_prefix(std::min(open + quoted.size() + 2, text.size()));
  }
  return names;
}

std::string_view undefined_function_of(const LogMessage& message) {
  return message.text.ends_with("was referenced but not defined")
             ? between(message.text, "\"", "\"")
             : "";
}

std::string option_asked_for_by(const LogMessage& message) {
  const auto feature = between(message.text, "\"--device-", "\"");
  return is_listed(feature, "int128 float128") ? "--device-" + std::string(feature) : "";
}

bool is_in_name_expression(const LogMessage& message) {
  return message.file.ends_with("__nv_name_map");
}

bool is_about_expression(const LogMessage& message, std::string_view expression) {
  const auto unspaced = [](std::string text) {
    std::erase_if(text, is_space);
    return text;
  };
  return is_in_name_expression(message) &&
         unspaced(message.source_line) ==
             unspaced("#pragma nv_mangled_name" + std::string(expression));
}

}  // namespace cukiln::detail
