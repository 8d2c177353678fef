#include "support/support.hpp"

TEST_CASE("combinations come in order, and meet the constraint") {
  std::string texts;
  for (const auto& candidate : cukiln::combinations(
           {{"A", {4, -2, 8UL}}, {"B", {true, false}}, {"T", {cukiln::type<float>()}}},
           [](const cukiln::Candidate& c) { return c["A"] * c["B"] != 8; }))
    texts += cukiln::to_text(candidate) + ";";
  CHECK(texts ==
        "A=4 B=true T=float;A=4 B=false T=float;A=(-2) B=true T=float;A=(-2) B=false T=float;"
        "A=8ul B=false T=float;");
  CHECK(cukiln::combinations({}).size() == 1);

  const cukiln::Candidate candidate{{{"N", -7LL}, {"H", "0x10"}, {"O", "010"}, {"F", 1.0F}}};
  CHECK(std::vector{candidate["N"], candidate["H"], candidate["O"]} == std::vector{-7L, 16L, 8L});
  REFUSAL(candidate["F"]).says("not an integer");
  REFUSAL(candidate["X"]).says("no value for 'X'");
}

TEST_CASE("choices that are wrong or too many are refused") {
  REFUSAL(cukiln::combinations({{"A", {}}})).says("has no values");
  REFUSAL(cukiln::combinations({{"A", {1}}, {"A", {2}}})).says("varied twice");
  std::vector<cukiln::Choice> many(70, {"", {0, 1}});
  for (std::size_t i = 0; i < many.size(); ++i) many[i].name = "A" + std::to_string(i);
  REFUSAL(cukiln::combinations(many)).is("resource-limit");
}
