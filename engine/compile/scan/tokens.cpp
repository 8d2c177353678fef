#include "compile/scan/tokens.hpp"

#include <algorithm>

#include "platform/process_static.hpp"

namespace cukiln::detail {
namespace {

class Tokenizer {
 public:
  Tokenizer(std::string_view text, bool directives) : text_(text), directives_(directives) {}

  std::vector<SourceToken> run() && {
    std::vector<SourceToken> tokens;
    for (skip_space(true); offset_ < text_.size(); skip_space(true)) {
      const auto start = offset_;
      const auto kind = directives_ && current() == '#' ? read_directive() : read_token();
      tokens.push_back({kind, text_.substr(start, offset_ - start)});
    }
    return tokens;
  }

 private:
  using Kind = SourceToken::Kind;

  char current() const { return offset_ < text_.size() ? text_[offset_] : '\n'; }
  bool is_at(std::string_view part) const { return text_.substr(offset_).starts_with(part); }
  void advance(std::size_t count) { offset_ = std::min(offset_ + count, text_.size()); }

  void skip_past(std::string_view end) {
    const auto found = text_.find(end, offset_);
    offset_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  bool skip_splice() {
    if (current() != '\\' || !(is_at("\\\n") || is_at("\\\r\n"))) return false;
    skip_past("\n");
    return true;
  }

  void skip_space(bool line_ends_too) {
    while (offset_ < text_.size()) {
      if (is_space(current()) && (line_ends_too || current() != '\n')) {
        ++offset_;
      } else if (is_at("//")) {
        while (current() != '\n') offset_ += skip_splice() ? 0 : 1;
      } else if (is_at("/*")) {
        offset_ += 2;
        skip_past("*/");
      } else if (!skip_splice()) {
        return;
      }
    }
  }

  Kind read_directive() {
    auto end = offset_;
    for (; current() != '\n'; skip_space(false)) {
      read_token();
      end = offset_;
    }
    offset_ = end;
    return Kind::directive;
  }

  Kind read_literal() {
    const char quote = text_[offset_++];
    while (current() != quote && current() != '\n') {
      if (!skip_splice()) advance(current() == '\\' ? 2 : 1);
    }
    if (current() == quote) ++offset_;
    return Kind::literal;
  }

  Kind read_token() {
    const auto start = offset_;
    const char c = current();
    if (c == '"' || c == '\'') return read_literal();
    if (is_digit(c)) {
      while (is_word_character(current()) || current() == '\'' || current() == '.') ++offset_;
      return Kind::number;
    }
    if (is_word_character(c)) {
      const auto word = word_at(text_, start);
      offset_ += word.size();
      if (current() != '"' || !is_listed(word, "R LR uR UR u8R")) return Kind::word;
      constexpr std::size_t longest_opening = 18;
      skip_past(")" + std::string(between(text_.substr(offset_, longest_opening), "\"", "(")) +
                "\"");
      return Kind::literal;
    }
    if ((c & 0x80) != 0) {
      offset_ += read_character(text_.substr(offset_)).size;
      return Kind::foreign;
    }
    offset_ += is_at("<<<") ? 3 : is_at("::") || is_at("->") ? 2 : 1;
    return Kind::mark;
  }

  std::string_view text_;
  bool directives_;
  std::size_t offset_ = 0;
};

}  // namespace

std::vector<SourceToken> tokenize(std::string_view text) {
  return Tokenizer(text, true).run();
}

Words tokens_in(std::string_view text) {
  Words tokens;
  for (const auto& token : tokenize(text)) tokens.insert(token.text);
  return tokens;
}

std::vector<SourceToken> tokens_of_directive(std::string_view directive) {
  return Tokenizer(directive.substr(1), false).run();
}

std::string_view word_at(std::string_view text, std::size_t offset) {
  text.remove_prefix(std::min(offset, text.size()));
  return text.substr(0,
                     std::find_if_not(text.begin(), text.end(), is_word_character) - text.begin());
}

bool is_foreign_letter(std::string_view character) {
  const auto point = read_character(character).point.value_or(0);
  const auto within = [point](char32_t low, char32_t high) {
    return point >= low && point <= high;
  };
  return point == 0xB5 || (within(0xC0, 0x2AF) && point != 0xD7 && point != 0xF7) ||
         within(0x386, 0x52F) || within(0x1E00, 0x1FBC) || within(0x2080, 0x2089) ||
         within(0x3041, 0x30FA) || within(0x4E00, 0x9FFF) || within(0xAC00, 0xD7A3);
}

bool is_shouted(std::string_view word) {
  return !word.empty() &&
         std::none_of(word.begin(), word.end(), [](char c) { return c >= 'a' && c <= 'z'; });
}

bool is_specifier(std::string_view word) {
  static const auto& specifiers = process_static(std::make_unique<Words>(set_of(
      "const consteval constexpr constinit explicit extern friend inline mutable register static "
      "template thread_local typedef typename virtual volatile __constant__ __device__ "
      "__extension__ __forceinline__ __global__ __grid_constant__ __host__ __inline __inline__ "
      "__managed__ __noinline__ __restrict __restrict__ __shared__ __thread")));
  return specifiers.contains(word);
}

bool is_keyword(std::string_view word) {
  static const auto& keywords = process_static(std::make_unique<Words>(set_of(
      "alignas alignof asm auto bool break case catch char char16_t char32_t class const "
      "const_cast consteval constexpr continue decltype default delete do double dynamic_cast else "
      "enum explicit extern false final float for friend goto if inline int long mutable namespace "
      "new noexcept nullptr operator override private protected public reinterpret_cast requires "
      "return short signed sizeof static static_assert static_cast struct switch template this "
      "throw true try typedef typename union unsigned using virtual void volatile wchar_t while")));
  return keywords.contains(word);
}

}  // namespace cukiln::detail
