#include <filesystem>

#include "support/command.hpp"

TEST_CASE("the GEMM agrees with cuBLAS, also where no tile divides its shape") {
  if (test::gpu().device().architecture != "sm_90") test::skip("it needs sm_90");
  const auto program = test::build_path("bin/gemm");
  if (!std::filesystem::exists(program)) test::skip("cuBLAS was not found");
  const test::Scratch scratch;
  for (const char* rows : {"3", "2900"}) {
    const auto outcome = test::run({program, rows, "1208", "520"},
                                   {"CUKILN_TUNING_FILE=" + scratch.path("tuning.json")});
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    CHECK_MESSAGE(test::has(outcome.out, "(0 rejected)"), outcome.out);
  }
}
