#include "support/command.hpp"
#include "support/kernels.hpp"
#include "support/mutate.hpp"

TEST_CASE("alone: mutated formats" * doctest::skip()) {
  const auto engine = test::emulator();
  const auto kernel = engine.kernel({"k.cu", R"(__global__ void k(const char* format, int* read) {
    *read = printf(format, 3, 2, 1.5, "text", 7LL);
  })"},
                                    "k");
  const auto read = engine.zeros<int>(1);
  std::mt19937 random(1);
  int printed = 0;
  for (int round = 0; round < 1500; ++round) {
    const auto format =
        test::mutated("%-*.3d|%.1f|%3s|%#llx%%\n", random, "%*.-+ #019hlLzndsfcpx$|");
    INFO(format);
    const auto text = engine.upload(std::span(format.c_str(), format.size() + 1));
    const auto report = REFUSAL(kernel(cukiln::threads(1), text, read), engine.synchronize());
    if (!report.diagnostic.code.empty()) {
      report.at("k.cu", 2).says("fix: ");
      continue;
    }
    ++printed;
    CHECK(read.download()[0] <=
          std::count_if(format.begin(), format.end(), [](char c) { return c == '%' || c == '*'; }));
  }
  CHECK(printed > 500);
}

TEST_CASE("any format prints or is reported, and none harms the host") {
  test::run_alone("alone: mutated formats");
}

TEST_CASE("a conversion that C has and a GPU lacks is reported") {
  for (const std::string conversion : {"%zu", "%hhd", "%.*f"}) {
    test::fault_of("__global__ void k(int*) {\nprintf(\"" + conversion + "\", 1, 2.0); }",
                   cukiln::threads(1))
        .is("kernel-fault")
        .at("k.cu", 2)
        .says(conversion);
  }
}
