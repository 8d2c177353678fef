#include <atomic>
#include <thread>

#include "support/command.hpp"
#include "support/mixed_program.hpp"

namespace {

constexpr unsigned programs_in_batch = 50;

/// Returns how many of the programs cukiln refuses. The others must give nvcc's values.
unsigned refused_mixed_programs(unsigned first_seed) {
  const cukiln::Engine engine({.device = "emulator"});
  const auto values_of = [&engine](const cukiln::Module& module,
                                   const test::MixedProgram& program) {
    auto out = engine.zeros<long long>(program.value_count);
    module.kernel(program.kernel)({.grid = {1}, .block = {1}}, out);
    return out.download();
  };
  std::vector<test::MixedProgram> programs;
  std::string joined;
  for (unsigned i = 0; i < programs_in_batch; ++i)
    joined += programs.emplace_back(first_seed + i).text;
  const auto oracle = engine.module(
      {"oracle.ptx", test::nvcc(joined, {"-ptx", "-std=c++17", "-arch=sm_75", "-w"})});
  unsigned refused = 0;
  for (const auto& program : programs) {
    const auto expected = values_of(oracle, program);
    try {
      const auto ours = values_of(engine.module({"mixed.cu", program.text}), program);
      CHECK_MESSAGE(ours == expected, program.text);
    } catch (const cukiln::Error& error) {
      MESSAGE(std::string(error.what()));
      CHECK(error.diagnostics().at(0).line > 0);
      ++refused;
    }
  }
  return refused;
}

}  // namespace

TEST_CASE("programs that mix host and device declarations give nvcc's values, or are refused") {
  CHECK(refused_mixed_programs(0) <= programs_in_batch / 20);
}

TEST_CASE("so do 2,000 more" * doctest::skip()) {
  constexpr unsigned count = 2000;
  std::atomic<unsigned> next = 0;
  std::atomic<unsigned> refused = 0;
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      for (unsigned seed = 0; (seed = next += programs_in_batch) <= count;)
        refused += refused_mixed_programs(seed);
    });
  }
  threads.clear();
  MESSAGE(refused.load(), " of ", count, " are refused");
  CHECK(refused.load() <= count / 20);
}
