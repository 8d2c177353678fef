#include "support/curand_sources.hpp"
#include "support/support.hpp"

TEST_CASE("every function of cuRAND's device API links when it is only declared") {
  const auto image = test::compile({"declared.cu", test::curand_api_source(false)});
  CHECK(image.ptx().size() == 2);
  CHECK(image.warnings().empty());
}

TEST_CASE(
    "old PTX that declares cuRAND links, and C names get the default generator with a warning") {
  const auto image =
      test::compile({"old.ptx", test::old_curand_ptx("curand_init", "curand_uniform")});
  CHECK(test::has(image.ptx().at(1), ".visible .func curand_init("));
  REQUIRE(image.warnings().size() == 2);
  test::Refusal{image.warnings()[0]}.at("old.ptx", 4).says("XORWOW");
}

TEST_CASE("a function that cuRAND does not have is unresolved at the user's line") {
  REFUSAL(
      test::compile(
          {"k.cu",
           "struct curandStateXORWOW;\n__device__ float curand_uniform(curandStateXORWOW*), "
           "curand_cauchy(curandStateXORWOW*);\n"
           "__global__ void k(curandStateXORWOW* s) { curand_uniform(s);\n curand_cauchy(s); }"}))
      .is("unresolved-symbol")
      .at("k.cu", 4)
      .says("curand_cauchy");
}

TEST_CASE("a declaration with the wrong return type is a mismatch") {
  REFUSAL(test::compile(
              {"k.cu",
               "struct curandStateXORWOW;\n__device__ double curand_uniform(curandStateXORWOW*);\n"
               "__global__ void k(curandStateXORWOW* s) { curand_uniform(s); }"}))
      .is("symbol-mismatch")
      .at("k.cu", 3);
}
