#include "cli/expression.hpp"

#include "support/kernels.hpp"
#include "support/mutate.hpp"

namespace {

std::int64_t evaluated(const std::string& text) {
  return cukiln::cli::evaluate(text, "--require",
                               [](std::string_view name) { return name == "X" ? 12 : -5; });
}

}  // namespace

TEST_CASE("expressions agree with the compiler's") {
  constexpr int X = 12;
  constexpr int Y = -5;
#define AGREES(...) CHECK(evaluated(#__VA_ARGS__) == static_cast<std::int64_t>(__VA_ARGS__))
  AGREES((1000 + X - 1) / X);
  AGREES(100 - X - Y * 2 % 7);
  AGREES(X / Y * Y);
  AGREES(X * X <= 0x90 && Y != 3);
  AGREES(X < Y || X >= 13 || Y > 0);
  AGREES(X % 4 == 0);
#undef AGREES
  CHECK(evaluated("1 || 0 && 0") == 1);
  CHECK(evaluated("X == 12 || 1 / (X - 12)") == 1);
  CHECK(evaluated("0 && 1 / 0") == 0);
}

TEST_CASE("a wrong expression is refused, whatever it is") {
  REFUSAL(evaluated("1 / (X - 12)")).is("invalid-option").says("divides by zero");
  REFUSAL(evaluated("4294967296 * 4294967296")).says("overflows");
  REFUSAL(evaluated("X = 3")).says("cannot go on with '= 3'");
  REFUSAL(evaluated("(X")).says("lacks a ')'");
  REFUSAL(evaluated("1e3")).says("whole number");
  REFUSAL(evaluated(std::string(100'000, '('))).says("nests deeper");
  std::mt19937 random(5);
  for (int i = 0; i < 2000; ++i) {
    const auto text =
        test::mutated("(X + 3) * 922337203685477 / Y <= 7 || X % 2", random, "()+-*/%<=|&09X ");
    std::int64_t value = 0;
    try {
      value = evaluated(text);
    } catch (const cukiln::Error& error) {
      CHECK(error.code() == "invalid-option");
      continue;
    }
    CHECK(evaluated(" (" + text + ") * 1") == value);
  }
}
