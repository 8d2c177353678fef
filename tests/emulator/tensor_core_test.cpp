// The rule by which tensor cores add, on sums whose results follow from it by hand.
#include <bit>
#include <cmath>

#include "support/kernels.hpp"

namespace {

/// The sum of `c` and the products of tf32 numbers, each of them times `factor`.
float sum_on(const std::string& architecture, float c, std::vector<float> terms, float factor = 1) {
  const cukiln::Engine engine({.device = "emulator:" + architecture});
  terms.resize(8);
  const auto x = engine.upload(terms);
  engine.kernel({"k.cu", R"(__global__ void k(float* x, float c, float b) {
    const float low = x[threadIdx.x % 4], high = x[4 + threadIdx.x % 4];
    asm("{ .reg .f32 d<3>; .reg .b32 zero; mov.b32 zero, 0;"
        "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, d0, d1, d2}, {%1, zero, %2, zero}, {%3, %3}, {%0, %0, %0, %0}; }"
        : "+f"(c) : "r"(__float_as_uint(low)), "r"(__float_as_uint(high)), "r"(__float_as_uint(b)));
    __syncwarp();
    if (threadIdx.x == 0) *x = c;
  })"},
                "k")({.grid = 1, .block = 32}, x, c, factor);
  return x.download()[0];
}

}  // namespace

TEST_CASE("terms are cut to the largest one's fraction bits, and the sum is truncated") {
  const std::vector four(4, 0x1p-25F);
  CHECK(sum_on("sm_90", 1, four) == 1 + 0x1p-23F);
  CHECK(sum_on("sm_80", 1, four) == 1);
  CHECK(sum_on("sm_90", 1, std::vector(8, 0x1p-26F)) == 1);
  CHECK(sum_on("sm_90", 1, {0x1.8p-24F}) == 1);
  CHECK(sum_on("sm_90", -1, {0x1p-25F}) == -1 + 0x1p-24F);
  CHECK(sum_on("sm_90", 0, {1 + 0x1.FFFp-11F}) == 1);  // A tf32 has 10 fraction bits.
}

TEST_CASE("an A100 adds four products of tf32 at once, and an H100 eight") {
  const std::vector<float> terms{0x1p30F, -0x1p30F, 0, 0, 1};
  CHECK(sum_on("sm_80", 0, terms) == 1);
  CHECK(sum_on("sm_90", 0, terms) == 0);
}

TEST_CASE("subnormals, infinities and NaNs go through a tensor core") {
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value); };
  CHECK(sum_on("sm_90", 0x1p-149F, {0x1p-70F}, 0x1p-70F) == 0x1p-140F + 0x1p-149F);
  CHECK(bits(sum_on("sm_90", 0, {-0x1p-100F}, 0x1p-50F)) == 0);
  CHECK(sum_on("sm_90", 0, {0x1p100F, -0x1p100F}, 0x1p100F) == 0);
  CHECK(sum_on("sm_90", 0, {-0x1p100F}, 0x1p100F) == -INFINITY);
  CHECK(sum_on("sm_90", INFINITY, {-0x1p100F}, 0x1p100F) == INFINITY);
  CHECK(bits(sum_on("sm_90", INFINITY, {-INFINITY})) == 0x7FFF'FFFF);
  CHECK(bits(sum_on("sm_90", 1, {INFINITY}, 0)) == 0x7FFF'FFFF);
}
