#include "cli/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include "cli/failure.hpp"
#include "cli/scalar.hpp"

namespace cukiln::cli {
namespace {

using Wide = __int128_t;

struct Operator {
  std::string_view symbol;
  int precedence;
  Wide (*apply)(Wide, Wide);
};

#define OPERATOR(symbol, precedence)                                       \
  {                                                                        \
#symbol, precedence, [](Wide a, Wide b) -> Wide { return a symbol b; } \
  }
constexpr auto operators = std::to_array<Operator>(
    {OPERATOR(||, 1), OPERATOR(&&, 2), OPERATOR(==, 3), OPERATOR(!=, 3), OPERATOR(<=, 4),
     OPERATOR(>=, 4), OPERATOR(<, 4), OPERATOR(>, 4), OPERATOR(+, 5), OPERATOR(-, 5),
     OPERATOR(*, 6), OPERATOR(/, 6), OPERATOR(%, 6)});
#undef OPERATOR

constexpr int most_parentheses = 32;

class Evaluator {
 public:
  Evaluator(std::string_view text, const char* option, const ValueOfName& value_of)
      : text_(text), rest_(text), option_(option), value_of_(value_of) {}

  std::int64_t run() {
    const auto value = operation(1, true);
    if (!rest_.empty()) refuse(fmt::format("cannot go on with '{}'", rest_));
    return value;
  }

 private:
  [[noreturn]] void refuse(std::string_view problem) const {
    fail_usage(fmt::format("{}: '{}' {}", option_, text_, problem),
               "write whole numbers and varied names, with + - * / %, comparisons, && and ||");
  }

  bool is_next(std::string_view symbol) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    return rest_.starts_with(symbol);
  }

  /// What is not `live` is only read, as && or || has decided already.
  std::int64_t operation(int least_precedence, bool live) {
    for (auto left = operand(live);;) {
      const auto next =
          std::find_if(operators.begin(), operators.end(),
                       [this](const Operator& entry) { return is_next(entry.symbol); });
      if (next == operators.end() || next->precedence < least_precedence) return left;
      rest_.remove_prefix(next->symbol.size());
      const bool is_decided = next->symbol == (left != 0 ? "||" : "&&");
      const auto right = operation(next->precedence + 1, live && !is_decided);
      if (!live) continue;
      if (right == 0 && (next->symbol == "/" || next->symbol == "%")) refuse("divides by zero");
      const auto result = next->apply(left, right);
      left = static_cast<std::int64_t>(result);
      if (left != result) refuse("overflows 64 bits");
    }
  }

  std::int64_t operand(bool live) {
    if (is_next("(")) {
      if (++depth_ > most_parentheses)
        refuse(fmt::format("nests deeper than {}", most_parentheses));
      rest_.remove_prefix(1);
      const auto value = operation(1, live);
      if (!is_next(")")) refuse("lacks a ')'");
      rest_.remove_prefix(1);
      --depth_;
      return value;
    }
    const auto end = std::find_if(rest_.begin(), rest_.end(),
                                  [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
    const auto word = rest_.substr(0, end - rest_.begin());
    rest_.remove_prefix(word.size());
    if (word.empty()) refuse("lacks a number or a name");
    if (std::isdigit(word[0]) == 0) return value_of_(word);
    const auto number = parse_number(word);
    const auto* whole = number ? std::get_if<std::uint64_t>(&*number) : nullptr;
    if (whole == nullptr || *whole >> 63 != 0)
      refuse(fmt::format("has '{}' for a whole number", word));
    return static_cast<std::int64_t>(*whole);
  }

  const std::string_view text_;
  std::string_view rest_;
  const char* option_;
  const ValueOfName& value_of_;
  int depth_ = 0;
};

}  // namespace

std::int64_t evaluate(std::string_view text, const char* option, const ValueOfName& value_of) {
  return Evaluator(text, option, value_of).run();
}

}  // namespace cukiln::cli
