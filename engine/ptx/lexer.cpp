#include "ptx/lexer.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"

namespace cukiln::detail::ptx {
namespace {

constexpr auto check_the_copy = "check that the whole text was written, copied or passed";

}  // namespace

Lexer::Lexer(const Module& module) : module_(&module), text_(*module.text) {
  current_.text = text_.substr(0, 0);
  take();
}

char Lexer::ahead(std::size_t distance) const {
  return offset_ + distance < text_.size() ? text_[offset_ + distance] : '\0';
}

Position Lexer::position() const {
  return {line_, static_cast<int>(offset_ - line_start_) + 1};
}

void Lexer::advance_to(std::size_t offset) {
  for (offset = std::min(offset, text_.size()); offset_ < offset; ++offset_) {
    if (text_[offset_] != '\n') continue;
    ++line_;
    line_start_ = offset_ + 1;
  }
}

void Lexer::skip_blanks_and_comments() {
  for (;;) {
    const auto rest = text_.substr(offset_);
    if (is_space(ahead())) {
      advance_to(offset_ + 1);
    } else if (rest.starts_with("//") || rest.starts_with("#line") || rest.starts_with("# ") ||
               rest.starts_with("@@DWARF")) {
      advance_to(text_.find('\n', offset_));
    } else if (rest.starts_with("/*")) {
      const auto end = text_.find("*/", offset_ + 2);
      if (end == std::string_view::npos) {
        fail_at(position(), "the PTX is truncated: this comment never ends", check_the_copy);
      }
      advance_to(end + 2);
    } else {
      return;
    }
  }
}

void Lexer::scan_number() {
  const bool decimal = !(ahead() == '0' && is_letter(ahead(1)));
  while (is_word_character(ahead()) || (decimal && ahead() == '.')) {
    const bool exponent = decimal && (ahead() == 'e' || ahead() == 'E');
    offset_ += exponent && (ahead(1) == '+' || ahead(1) == '-') ? 2 : 1;
  }
}

void Lexer::scan_string() {
  const auto start = position();
  for (++offset_; ahead() != '"'; offset_ += ahead() == '\\' && ahead(1) != '\n' ? 2 : 1) {
    if (offset_ >= text_.size() || ahead() == '\n') {
      fail_at(start, "this string has no closing quote", "end it on the same line");
    }
  }
  ++offset_;
}

Token::Kind Lexer::scan_token() {
  if (offset_ >= text_.size()) return Token::Kind::end;
  const char c = ahead();
  if (is_digit(c)) {
    scan_number();
    return Token::Kind::number;
  }
  if (c == '"') {
    scan_string();
    return Token::Kind::string;
  }
  if (is_word_character(c) || ((c == '%' || c == '.') && is_word_character(ahead(1)))) {
    for (++offset_;;) {
      while (is_word_character(ahead())) ++offset_;
      if (c != '.' || ahead() != ':' || ahead(1) != ':') break;
      offset_ += 2;  // .shared::cta
    }
    return c == '.' ? Token::Kind::directive : Token::Kind::identifier;
  }
  if (c == '#') {
    fail_at(position(), "the assembler does not run the preprocessor",
            "expand #include, #define and #if before passing the PTX");
  }
  if (c < '!' || c > '~') {
    fail_at(position(),
            fmt::format("stray {}: outside comments, PTX is printable ASCII",
                        describe_character(text_.substr(offset_))),
            "remove it; if the PTX came from a buffer, check where that starts and ends");
  }
  offset_ += (c == '<' || c == '>') && ahead(1) == c ? 2 : 1;
  return Token::Kind::punctuation;
}

Token Lexer::take() {
  previous_ = current_;
  skip_blanks_and_comments();
  const auto start = offset_;
  current_.position = position();
  current_.kind = scan_token();
  current_.text = text_.substr(start, offset_ - start);
  return previous_;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (accept(text)) return;
  if (text == ";" && !at(Token::Kind::end)) {
    auto after = previous_.position;
    after.column += static_cast<int>(previous_.text.size());
    fail_at(after, "a semicolon is missing here", "end the statement with ';'");
  }
  fail_expecting(fmt::format("'{}'", text));
}

Token Lexer::expect(Token::Kind kind, std::string_view description) {
  if (!at(kind)) fail_expecting(description);
  return take();
}

std::string_view Lexer::since(const Token& first) const {
  return {first.text.data(),
          std::max(first.text.data(), previous_.text.data() + previous_.text.size())};
}

void Lexer::fail_at(Position position, std::string message, std::string fix) const {
  fail(detail::at(
      module_->place(position),
      {.code = code::invalid_ptx, .message = std::move(message), .fix = std::move(fix)}));
}

void Lexer::fail_expecting(std::string_view description) const {
  if (at(Token::Kind::end)) {
    fail_at(previous_.position,
            fmt::format("the PTX is truncated: it ends where {} should follow", description),
            check_the_copy);
  }
  if (previous_.text == ",") {
    fail_at(previous_.position,
            fmt::format("stray comma: '{}' follows it, not {}", current_.text.substr(0, 80),
                        description),
            "remove the comma");
  }
  fail_at(current_.position,
          fmt::format("expected {}, found '{}'", description, current_.text.substr(0, 80)),
          "correct the syntax here");
}

void Lexer::check_nesting(int depth) const {
  if (depth <= max_nesting) return;
  fail_at(current_.position,
          fmt::format("this nests deeper than the limit of {} levels", max_nesting), "flatten it");
}

}  // namespace cukiln::detail::ptx
