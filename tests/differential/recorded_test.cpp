#include <map>
#include <sstream>

#include "differential/answers.hpp"
#include "emulator/vectors.hpp"
#include "support/support.hpp"

namespace {

/// From the widest that this machine has, unless the build has only one.
template <class Action>
void each_vector_unit(const Action& action) {
  using cukiln::detail::emulator::VectorUnit;
  auto& unit = cukiln::detail::emulator::vector_unit();
  const auto widest = unit;
  for (int number = static_cast<int>(widest); number >= 0 && widest != VectorUnit::portable;
       --number) {
    CAPTURE(number);
    unit = static_cast<VectorUnit>(number);
    action();
  }
  unit = widest;
}

}  // namespace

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

  each_vector_unit([&] {
    record = whole_record;
    ask_vectorized_instructions(emulator, check);
    for (const auto& ask : matrix_questions()) ask(emulator, check);
  });
}
