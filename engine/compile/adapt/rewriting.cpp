#include "compile/adapt/rewriting.hpp"

#include <algorithm>

#include "compile/adapt/library_parts.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

using Directive = Preprocessed::Directive;

/// Macros that the preprocessor has left in the code, as it does with one that names itself. The
/// compile must not expand them a second time.
Words macros_left_in(const Preprocessed& code) {
  Words left;
  std::map<std::string_view, bool> takes_arguments;
  auto directive = code.directives.begin();
  for (std::size_t i = 0; i < code.origins.size(); ++i) {
    for (; directive != code.directives.end() && directive->before == i; ++directive) {
      if (directive->kind != Directive::Kind::definition) continue;
      const auto words = tokens_of_directive(directive->text);
      if (words[0].text == "undef") takes_arguments.erase(words[1].text);
      if (words[0].text != "define") continue;
      takes_arguments[words[1].text] =
          words.size() > 2 && words[2].text == "(" && words[2].text.begin() == words[1].text.end();
    }
    const auto macro = takes_arguments.find(code.outline.at(i));
    if (macro != takes_arguments.end() && (!macro->second || code.outline.at(i + 1) == "("))
      left.insert(macro->first);
  }
  return left;
}

/// Whether a pragma is about the code that follows it, and not a setting.
bool goes_with_code(const Directive& pragma) {
  return contains(pragma.text, "unroll") || contains(pragma.text, "omp ") ||
         contains(pragma.text, "acc ") || contains(pragma.text, "_disable");
}

}  // namespace

void TokenEdits::replace(TokenRange range, const std::string& text) {
  std::fill(removed_.begin() + range.first, removed_.begin() + range.end, true);
  added_.erase(added_.lower_bound(range.first), added_.lower_bound(range.end));
  if (!text.empty()) insert_before(range.first, text);
}

std::string_view TokenEdits::text_before(std::size_t token) const {
  const auto found = added_.find(token);
  return found == added_.end() ? std::string_view() : found->second;
}

/// The text of one inclusion.
class RewrittenProgram::Writer {
 public:
  Writer(const SourceFiles::File& file, std::size_t earlier)
      : renumbers_(file.outline.renumbers_lines) {
    // Each reading needs a name of its own in messages, and a path to the same file serves.
    reported_ = file.reported_name();
    for (std::size_t i = 0; i < earlier; ++i) reported_.insert(reported_.rfind('/') + 1, "./");
    out_.name = earlier == 0 ? file.name() : fmt::format("{}#{}", file.name(), earlier);
    if (reported_ != out_.name) out_.text = fmt::format("#line 1 \"{}\"\n", reported_);
  }

  const std::string& name() const { return out_.name; }
  const std::string& reported_name() const { return reported_; }

  void add_line(int line, std::string_view text) {
    if (!renumbers_) move_to(line, 1);
    if (column_ > 1) move_to(line_ + 1, 1);
    append(text);
    move_to(line_ + 1, 1);
  }

  /// Returns the line and the column that it got.
  std::pair<int, int> add(const Preprocessed::TokenOrigin& origin, std::string_view text,
                          bool is_joined) {
    if (!is_joined) {
      move_to(origin.line, origin.column);
      if (column_ > 1 && out_.text.back() != ' ') append(" ");
    }
    const std::pair place(line_, column_);
    append(text);
    return place;
  }

  void renumber(const Preprocessed::TokenOrigin& origin, const std::vector<std::string>& names) {
    if (!renumbers_ || (origin.line == line_ && origin.renamed == renamed_)) return;
    renamed_ = origin.renamed;
    add_line(0, fmt::format("#line {} {}", origin.line, names[renamed_]));
    line_ = origin.line;
  }

  NamedText finish(std::string_view last_line) && {
    out_.text.append("\n") += last_line;
    return std::move(out_);
  }

 private:
  void move_to(int line, int column) {
    if (line > line_) append(std::string(line - line_, '\n'));
    if (line == line_ && column > column_) append(std::string(column - column_, ' '));
  }

  void append(std::string_view text) {
    out_.text += text;
    for (const char c : text) {
      line_ += c == '\n' ? 1 : 0;
      column_ = c == '\n' ? 1 : column_ + 1;
    }
  }

  NamedText out_;
  std::string reported_;
  bool renumbers_;
  std::size_t renamed_ = 0;
  int line_ = 1;
  int column_ = 1;
};

RewrittenProgram::RewrittenProgram(SourceFiles& program, const Preprocessed& code,
                                   const TokenEdits& edits,
                                   const std::function<std::string(std::string_view)>& header_for)
    : texts_(program.texts()) {
  std::vector<Writer> writers;
  writers.reserve(code.inclusions.size());
  for (const auto& [file, earlier] : code.inclusions)
    writers.emplace_back(program.files()[file], earlier);
  const auto left = macros_left_in(code);
  const auto write_directive = [&](const Directive& directive) {
    using enum Directive::Kind;
    const auto& [kind, within, line, before, text, included] = directive;
    if ((kind == definition && left.contains(name_defined_by(text.substr(0, text.find('\\'))))) ||
        ((kind == pragma || kind == inline_pragma) && edits.is_removed(before) &&
         goes_with_code(directive)))
      return;
    if (const auto header = kind == library ? header_in(text) : ""; header_for(header) != header) {
      if (!header_for(header).empty())
        writers[within].add_line(line, fmt::format("#include <{}>", header_for(header)));
    } else if (kind == inline_pragma) {
      writers[within].add({.line = line}, text, false);
    } else {
      writers[within].add_line(line, kind == inclusion
                                         ? fmt::format("#include \"{}\"", writers[included].name())
                                         : text);
    }
  };

  auto directive = code.directives.begin();
  for (std::size_t i = 0; i <= code.origins.size(); ++i) {
    for (; directive != code.directives.end() && directive->before == i; ++directive)
      write_directive(*directive);
    if (i == code.origins.size()) break;
    const auto added = edits.text_before(i);
    if (edits.is_removed(i) && added.empty()) continue;
    const auto& origin = code.origins[i];
    auto& writer = writers[origin.inclusion];
    writer.renumber(origin, code.line_names);
    const auto [line, column] =
        writer.add(origin, std::string(added).append(edits.is_removed(i) ? "" : code.outline.at(i)),
                   origin.is_joined && added.empty() && !edits.is_removed(i - 1));
    if (origin.renamed == 0) places_[writer.reported_name()].emplace_back(line, column, i);
  }

  for (std::size_t i = 0; i < writers.size(); ++i) {
    // A library's header may include a file of the user's again, whose guard is gone.
    auto text = std::move(writers[i]).finish(code.inclusions[i].file == 0 ? "" : "#pragma once\n");
    const auto old = std::find_if(texts_.begin(), texts_.end(), [&text](const NamedText& other) {
      return other.name == text.name;
    });
    (old == texts_.end() ? texts_.emplace_back() : *old) = std::move(text);
  }
}

std::optional<std::size_t> RewrittenProgram::token_at(const std::string& file, int line,
                                                      int column) const {
  const auto found = places_.find(file);
  if (found == places_.end()) return std::nullopt;
  const auto& places = found->second;
  auto place = std::lower_bound(places.begin(), places.end(), std::tuple(line, column + 1, 0));
  if (place != places.begin() && std::get<0>(*(place - 1)) == line) --place;
  if (place == places.end() || std::get<0>(*place) != line) return std::nullopt;
  return std::get<2>(*place);
}

}  // namespace cukiln::detail
