#include <filesystem>

#include "support/command.hpp"

TEST_CASE("a job compiles its kernel once, and its answer does not depend on its ranks") {
  const auto program = test::build_path("bin/example_mpi_solver");
  if (!std::filesystem::exists(program)) test::skip("MPI was not found");
  const bool emulated = test::device().device().emulated;
  const test::Scratch scratch;
  // The settings have Open MPI stay on this machine, and start more ranks than it has cores.
  const test::Words environment{"CUKILN_CACHE_DIR=" + scratch.path("cache"),
                                emulated ? "CUKILN_DEVICE=emulator" : "CUKILN_DEVICE=",
                                "OMPI_ALLOW_RUN_AS_ROOT=1",
                                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                                "OMPI_MCA_pml=ob1",
                                "OMPI_MCA_btl=self,vader",
                                "OMPI_MCA_oob_tcp_if_include=lo"};
  const auto answer_of = [&](int ranks, int compiles) {
    const auto outcome = test::run(
        {"/usr/bin/env", "mpirun", "--oversubscribe", "-n", std::to_string(ranks), program, "7"},
        environment);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    const auto end = outcome.out.find('\n');
    CHECK(outcome.out.substr(0, end) ==
          "ranks: " + std::to_string(ranks) + ", compiles: " + std::to_string(compiles));
    return outcome.out.substr(end + 1);
  };
  const auto answer = answer_of(4, 1);
  CHECK(answer.starts_with("49 unknowns"));
  CHECK(std::stod(answer.substr(answer.rfind(' '))) < 0.1);  // The solution's own RMS is 0.7.
  CHECK(answer_of(1, 0) == answer);
  CHECK(answer_of(3, 0) == answer);
}
