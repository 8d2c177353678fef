#include <map>
#include <sstream>

#include "differential/answers.hpp"
#include "emulator/vectors.hpp"
#include "support/support.hpp"

TEST_CASE("the emulator gives the answers that were recorded on a GPU") {
  using namespace test::differential;
  std::map<std::string, std::string> record;
  std::istringstream lines(test::read(test::source_path("tests/differential/gpu_answers.tsv")));
  for (std::string line; std::getline(lines, line);) {
    const auto tab = line.find('\t');
    if (tab != std::string::npos) record[line.substr(0, tab)] = line.substr(tab + 1);
  }
  const auto whole_record = record;
  const auto check = [&record](const Answer& answer) {
    const auto recorded = record.extract(answer.name);
    REQUIRE_MESSAGE(!recorded.empty(), answer.name,
                    " is not in the record: run record_gpu_answers");
    CHECK(difference(answer, recorded.mapped()) == "");
  };
  const cukiln::Engine emulator({.device = "emulator"});
  for (const auto& ask : all_questions()) ask(emulator, check);
  CHECK(record.empty());

  // Only these have code for each kind of vector instructions.
  using cukiln::detail::emulator::VectorUnit;
  auto questions = matrix_questions();
  questions.emplace_back(ask_vectorized_instructions);
  for (auto& unit = cukiln::detail::emulator::vector_unit(); unit != VectorUnit::portable;) {
    unit = static_cast<VectorUnit>(static_cast<int>(unit) - 1);
    CAPTURE(static_cast<int>(unit));
    record = whole_record;
    for (const auto& ask : questions) ask(emulator, check);
  }
}
