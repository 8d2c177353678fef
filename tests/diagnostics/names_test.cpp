#include "diagnostics/names.hpp"

#include "diagnostics/text.hpp"
#include "support/mutate.hpp"
#include "support/support.hpp"

using namespace cukiln::detail;

TEST_CASE("symbols turn back into the names in the source") {
  CHECK(demangle("_ZN5noise6sampleEf") == "noise::sample(float)");
  CHECK(demangle("_ZN29_GLOBAL__N__00000000_4_k_cu_c2anEPi") == "an(int*)");
  CHECK(demangle("_ZN27_INTERNAL_00000000_4_k_cu_c1n3nsvE") == "n::nsv");
  CHECK(demangle("f") == "f");
  CHECK(demangle("_Znonsense") == "_Znonsense");
}

TEST_CASE("a declaration splits into its name and parameters") {
  const auto function =
      split_function("void ops::fill<unsigned int, (Mode)1>(Pair<int, long>*, void (*)(int, int))");
  CHECK(function.name == "ops::fill<unsigned int, (Mode)1>");
  CHECK(function.parameters == std::vector<std::string>{"Pair<int, long>*", "void (*)(int, int)"});
  CHECK(!split_function("k<(Mode)1>").parameters);
  CHECK(split_function("k(void)").parameters == std::vector<std::string>{});
  CHECK(split_function("a :: b").name == "a :: b");
}

TEST_CASE("spacing and the side of const do not change a spelling") {
  CHECK(canonical_spelling("const float *") == canonical_spelling("float const*"));
  CHECK(canonical_spelling("const A<int*>*") == canonical_spelling("A<int*> const*"));
  CHECK(canonical_spelling("float*") != canonical_spelling("float const*"));
}

TEST_CASE("near names come first, whatever their namespace") {
  CHECK(nearest_first("blurr", {"sharpen()", "image::ops::blur(int)", "add()"}) ==
        "image::ops::blur(int), add(), sharpen()");
}

TEST_CASE("property: the parts of any declaration come from it") {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    const auto text = test::mutated("void a::b<int, (C)2>(D<e, f>*, int)", random, "<>(), :a");
    const auto function = split_function(text);
    REQUIRE(contains(text, function.name));
    for (const auto& parameter : function.parameters.value_or(std::vector<std::string>{}))
      REQUIRE(contains(text, parameter));
  }
}
