#include <cmath>
#include <cstring>

#include "support/support.hpp"
#include "tune/compare.hpp"

namespace {

template <class T>
std::string difference_of(const std::vector<T>& expected, const std::vector<T>& actual,
                          cukiln::Type type = cukiln::detail::type_of<T>(),
                          std::string_view name = "", std::optional<double> tolerance = {}) {
  const auto bytes = [](const std::vector<T>& values) {
    const auto view = std::as_bytes(std::span(values));
    return std::vector(view.begin(), view.end());
  };
  return cukiln::detail::Expectation(bytes(expected), type, name, tolerance)
      .difference(bytes(actual))
      .value_or("");
}

}  // namespace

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

TEST_CASE("integers must be equal, and floats close") {
  using Floats = std::vector<float>;
  CHECK(difference_of<short>({1, 2, 3}, {1, -2, 4}) ==
        "number 1 is -2, not 2 (2 of 3 numbers differ)");
  CHECK(difference_of(Floats{1, 0, NAN, INFINITY}, {1.00005F, -1e-6F, -NAN, INFINITY}).empty());
  CHECK(difference_of(Floats{1, 2}, {1, 2.001F}) ==
        "number 1 is 2.001, not 2 (1 of 2 numbers differs)");
  CHECK(
      difference_of(Floats{1, 2}, {1, 2.001F}, {cukiln::TypeKind::floating, 4}, "", 0.01).empty());
  for (const float wrong : {NAN, INFINITY, 2.0F})
    CHECK(!difference_of(Floats{1, 1, 1e30F}, {1, wrong, 1e30F}).empty());
  CHECK(!difference_of<double>({1}, {1.000001}).empty());
}

TEST_CASE("vectors and halves hold floats, and other structs bytes") {
  using Halves = std::vector<std::uint16_t>;
  const cukiln::Type structure{cukiln::TypeKind::structure, 8};
  const std::vector<float> near{1, 2.00001F};
  CHECK(difference_of<float>({1, 2}, near, structure, "float2*").empty());
  CHECK(difference_of<float>({1, 2}, near, structure, "cuda::std::complex<float>*").empty());
  CHECK(difference_of<float>({1, 2}, near, structure, "Pair<float, int>*").starts_with("byte 4"));
  CHECK(difference_of(Halves{0x3C00, 0x7E00}, {0x3C01, 0x7FFF}, structure, "__half*").empty());
  CHECK(difference_of(Halves{0x0001}, {0xC100}, structure, "__half*")
            .starts_with("number 0 is -2.5, not 5.9604645e-08"));
  CHECK(difference_of(Halves{0x3F80}, {0x4000}, structure, "__nv_bfloat16*")
            .starts_with("number 0 is 2, not 1"));
}
