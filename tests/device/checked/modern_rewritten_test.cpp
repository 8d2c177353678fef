#include <fmt/core.h>
#include <sstream>

#include "support/checked.hpp"

TEST_CASE("the source of a masked cp.async is checked as far as it is read") {
  const auto x = test::device().zeros<int>(6);
  for (const std::string mask : {"%2", "p"}) {
    const auto kernel = test::checked_kernel(
        R"(__global__ void k(int* x, int first, int bytes) { __shared__ int4 s;
        asm volatile("{ .reg .pred p; setp.eq.s32 p, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, )" +
        mask +
        R"(; cp.async.wait_all; }" :: "r"((unsigned)__cvta_generic_to_shared(&s)), "l"(x + first), "r"(bytes)); })");
    CHECK(test::outcome_of(kernel, x, 0, 16).diagnostic.code.empty());
    CHECK(test::outcome_of(kernel, x, 400, 0).diagnostic.code.empty());
    test::outcome_of(kernel, x, 4, 12).is("out-of-bounds").at("k.cu", 2).says("at offset 16");
    if (mask == "%2") CHECK(test::outcome_of(kernel, x, 4, 8).diagnostic.code.empty());
  }
}

TEST_CASE("the address of an mbarrier is checked") {
  const auto kernel = test::checked_kernel(
      R"(__global__ void __launch_bounds__(1) k(int i) { __shared__ long long b[2];
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" :: "r"((unsigned)__cvta_generic_to_shared(b + i))); })");
  CHECK(test::outcome_of(kernel, 1).diagnostic.code.empty());
  test::outcome_of(kernel, 2)
      .is("out-of-bounds")
      .at("k.cu", 2)
      .says("a write of 8 bytes at offset 16");
}

// The assembler takes a minute for 2,000 checks without a branch.
TEST_CASE("a long run of checks is broken up by branches") {
  std::string text = "__global__ void k(volatile int* x) {\n";
  for (int i = 0; i < 600; ++i) text += fmt::format("x[{0}] = {0};\n", i);
  const auto image = cukiln::Compiler().compile({"k.cu", text + "}"}, "sm_90", {.checked = true});
  std::istringstream lines(std::string(image.ptx().at(0)));
  int run = 0;
  int longest = 0;
  for (std::string line; std::getline(lines, line);) {
    run = test::has(line, " bra ") ? 0 : run + (test::has(line, "@!%ck_failed") ? 1 : 0);
    longest = std::max(longest, run);
  }
  CHECK(longest == 32);
}

TEST_CASE("a kernel with very many accesses reports its first fault, and writes nothing after it") {
  std::string text = "__global__ void k(volatile int* x, volatile int* y, int n) {\n";
  for (int i = 0; i < 600; ++i) text += fmt::format("x[{0}] = {0}; y[0] = {0};\n", i);
  const auto kernel = test::checked_kernel(text + "while (n-- > 0) y[n] += 1; }");
  const auto engine = test::device();
  const auto y = engine.zeros<int>(2);
  test::outcome_of(kernel, engine.zeros<int>(400), y, 1)
      .is("out-of-bounds")
      .at("k.cu", 402)
      .says("a write of 4 bytes at offset 1600");
  CHECK(y.download() == std::vector{399, 0});
  const auto x = engine.zeros<int>(600);
  test::outcome_of(kernel, x, y, 3).is("out-of-bounds").at("k.cu", 602).says("a read");
  CHECK(test::outcome_of(kernel, x, y, 2).diagnostic.code.empty());
  CHECK(y.download() == std::vector{600, 1});
}
