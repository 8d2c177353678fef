#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "ptx/module.hpp"

namespace cukiln::detail::ptx {

struct Token {
  enum class Kind { end, identifier, directive, number, string, punctuation };
  Kind kind = Kind::end;
  std::string_view text{};
  Position position{};
};

/// A cursor over the tokens of a module. Copy it to remember a place.
class Lexer {
 public:
  /// Reads `module.text` and blames `module.name`.
  explicit Lexer(const Module& module);

  const Token& peek() const { return current_; }
  const Token& previous() const { return previous_; }
  bool at(Token::Kind kind) const { return current_.kind == kind; }
  bool at(std::string_view text) const { return current_.text == text; }
  bool at_new_line() const { return current_.position.line > previous_.position.line; }

  Token take();
  /// Takes the next token if it is `text`.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  Token expect(Token::Kind kind, std::string_view description);
  /// The text from `first` to the last token taken.
  std::string_view since(const Token& first) const;

  [[noreturn]] void fail_at(Position position, std::string message, std::string fix) const;
  [[noreturn]] void fail_expecting(std::string_view description) const;
  void check_nesting(int depth) const;

 private:
  char ahead(std::size_t distance = 0) const;
  Position position() const;
  void advance_to(std::size_t offset);
  void skip_blanks_and_comments();
  Token::Kind scan_token();
  void scan_number();
  void scan_string();

  const Module* module_;
  std::string_view text_;
  std::size_t offset_ = 0;
  std::size_t line_start_ = 0;
  int line_ = 1;
  Token current_;
  Token previous_;
};

}  // namespace cukiln::detail::ptx
