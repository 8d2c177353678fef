#include <deque>

#include "differential/answers.hpp"
#include "support/support.hpp"

TEST_CASE("the emulator gives this GPU's answers") {
  using namespace test::differential;
  const auto gpu = test::gpu();
  if (!gpu.device().cluster_launch) test::skip("some of the instructions need sm_90");
  const cukiln::Engine emulator({.device = "emulator"});
  for (const auto& ask : all_questions()) {
    std::deque<Values> gpus;
    ask(gpu, [&gpus](const Answer& answer) { gpus.push_back(answer.values); });
    ask(emulator, [&gpus](const Answer& answer) {
      CHECK(difference(answer, gpus.front()) == "");
      gpus.pop_front();
    });
  }
}
