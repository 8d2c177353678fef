#include <cmath>

#include "support/support.hpp"

namespace {

const cukiln::Source residual{"k.cu", "__global__ void k(float* x) { x[0] = x[0] * x[0] - x[1]; }"};

}  // namespace

TEST_CASE("--fmad=false rounds twice, with lto too") {
  const auto engine = test::gpu();
  const volatile float a = 1 + 0x1p-12F;
  const float square = a * a;
  const auto result_with = [&](const cukiln::Options& options) {
    const auto x = engine.upload(std::vector<float>{a, square});
    engine.kernel(residual, "k", options)(cukiln::threads(1), x);
    return x.download()[0];
  };
  for (const bool lto : {false, true}) {
    CHECK(result_with({.lto = lto}) == std::fma(a, a, -square));
    CHECK(result_with({.lto = lto, .nvrtc_options = {"--fmad=false"}}) == 0);
  }
}

TEST_CASE(
    "where the driver compiles the PTX, it gets the assembler's options or they are refused") {
  const auto engine = test::gpu();
  const cukiln::Source hungry{"k.cu", R"(__global__ void k(volatile float* x) {
    float v[48];
#pragma unroll
    for (int i = 0; i < 48; ++i) v[i] = x[i * 32 + threadIdx.x];
#pragma unroll
    for (int i = 0; i < 48; ++i) x[i * 32 + threadIdx.x] = v[47 - i];
  })"};
  const auto registers_with = [&](const std::vector<std::string>& options) {
    return engine.load(test::compile(hungry, {.nvrtc_options = options}, "compute_75"))
        .kernel("k")
        .resources()
        .registers;
  };
  CHECK(registers_with({"-Xptxas=-v", "-Xptxas=-O3"}) > 40);
  CHECK(registers_with({"--maxrregcount=40"}) <= 40);
  REFUSAL(registers_with({"-Xptxas=-dlcm=cg"})).is("invalid-option").says("-dlcm=cg");
}
