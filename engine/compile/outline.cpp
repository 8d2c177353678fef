#include "compile/outline.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

/// Yields words and single punctuation marks. Comments, literals and directives are passed over.
class SourceScanner {
 public:
  SourceScanner(std::string_view text, Outline& outline) : text_(text), outline_(outline) {}

  bool in_conditional() const { return conditionals_ > 0; }

  /// Empty at the end.
  std::string_view next() {
    while (offset_ < text_.size()) {
      const auto rest = text_.substr(offset_);
      const char c = rest[0];
      if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
        skip_past("\n");
      } else if (is_space(c)) {
        ++offset_;
        if (c == '\n') in_directive_ = false;
      } else if (rest.starts_with("//")) {
        offset_ = std::min(text_.find('\n', offset_), text_.size());
      } else if (rest.starts_with("/*")) {
        offset_ += 2;
        skip_past("*/");
      } else if (c == '"' || c == '\'') {
        skip_literal(c);
      } else if (c == '#' && !in_directive_) {
        read_directive();
      } else if (const auto token = read_token(); !in_directive_) {
        return token;
      }
    }
    return {};
  }

 private:
  char current() const { return offset_ < text_.size() ? text_[offset_] : '\n'; }

  void skip_past(std::string_view end) {
    const auto found = text_.find(end, offset_);
    offset_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  void skip_literal(char quote) {
    if (quote == '"' && offset_ > 0 && text_[offset_ - 1] == 'R') {
      constexpr std::size_t longest_opening = 18;
      skip_past(")" + std::string(between(text_.substr(offset_, longest_opening), "\"", "(")) +
                "\"");
      return;
    }
    ++offset_;
    while (current() != quote && current() != '\n') offset_ += current() == '\\' ? 2 : 1;
    if (current() == quote) ++offset_;
  }

  std::string_view read_token() {
    const auto start = offset_;
    const bool number = is_digit(current());
    while (is_word_character(current()) || (number && current() == '\'')) ++offset_;
    if (offset_ == start) ++offset_;
    return text_.substr(start, offset_ - start);
  }

  void read_directive() {
    const auto skip_blanks = [this] {
      while (current() == ' ' || current() == '\t') ++offset_;
    };
    in_directive_ = true;
    ++offset_;
    skip_blanks();
    if (!is_letter(current())) return;
    const auto word = read_token();
    conditionals_ += word.starts_with("if") ? 1 : word == "endif" ? -1 : 0;
    skip_blanks();
    if (word != "include" || (current() != '"' && current() != '<')) return;
    const auto start = offset_++;
    const char close = text_[start] == '"' ? '"' : '>';
    while (current() != close && current() != '\n') ++offset_;
    if (current() != close) return;
    outline_.includes.push_back(
        {std::string(text_.substr(start + 1, offset_ - start - 1)), close == '"', start});
    ++offset_;
  }

  std::string_view text_;
  Outline& outline_;
  std::size_t offset_ = 0;
  int conditionals_ = 0;
  bool in_directive_ = false;
};

/// The tokens since the last brace or semicolon, as far as they tell what a '{' opens.
struct Heading {
  bool is_namespace = false;
  bool is_template = false;
  bool is_kernel = false;
  std::string name{};
  std::string_view last{};

  void add(std::string_view token) {
    if (is_namespace) {
      name += token;
    } else if (is_kernel && token == "(" && name.empty() && !last.starts_with("__")) {
      name = last;
    }
    is_namespace = is_namespace || token == "namespace";
    is_template = is_template || token == "template";
    is_kernel = is_kernel || token == "__global__";
    last = token;
  }
};

void record_kernel(const std::string& name, bool is_template, bool in_conditional,
                   Outline& outline) {
  if (is_template) {
    outline.templates.insert(name);
  } else if (!in_conditional && !outline.kernels.insert(name).second) {
    outline.overloaded.insert(name);
  }
}

}  // namespace

Outline outline_of(std::string_view source) {
  constexpr std::size_t longest_scope = 1024;  // Keeps the time linear for absurd nesting.
  Outline outline;
  SourceScanner scanner(source, outline);
  std::string scope;
  std::vector<std::size_t> outer_scope_sizes;
  Heading heading;
  for (auto token = scanner.next(); !token.empty(); token = scanner.next()) {
    if (token == "{") {
      outer_scope_sizes.push_back(scope.size());
      if (!heading.name.empty() && heading.is_namespace) {
        scope += heading.name + "::";
      } else if (!heading.name.empty() && is_word_character(heading.name[0]) &&
                 scope.size() < longest_scope) {
        record_kernel(scope + heading.name, heading.is_template, scanner.in_conditional(), outline);
      }
    } else if (token == "}" && !outer_scope_sizes.empty()) {
      scope.resize(outer_scope_sizes.back());
      outer_scope_sizes.pop_back();
    } else if (token != ";") {
      heading.add(token);
      continue;
    }
    heading = {};
  }
  for (const auto& name : outline.overloaded) outline.kernels.erase(name);
  for (const auto& name : outline.templates) outline.kernels.erase(name);
  return outline;
}

}  // namespace cukiln::detail
