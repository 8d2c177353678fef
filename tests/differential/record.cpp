// Prints the record that recorded_test.cpp reads. It needs a GPU of sm_90 or later.
#include <fmt/core.h>

#include "differential/answers.hpp"

int main() try {
  using namespace test::differential;
  const cukiln::Engine engine({.device = "0"});
  fmt::print("# What an {} answered. Written by record_gpu_answers.\n", engine.device().name);
  const auto print = [](const Answer& answer) {
    fmt::print("{}\t{}\n", answer.name, summary_of(answer));
  };
  for (const auto& ask : all_questions()) ask(engine, print);
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
