// The rule by which tensor cores add, on sums whose results follow from it by hand.
#include <bit>
#include <cmath>
#include <random>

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

TEST_CASE("on sm_75, m8n8k4 adds as m16n8k8 does where half of K is zeros") {
  const cukiln::Engine engine({.device = "emulator:sm_75"});
  // Each block has 8 rows of A and 8 columns of B with two words each, and an 8 x 8 matrix of sums.
  const auto kernel = engine.kernel(
      {"k.cu", R"(__global__ void k(const unsigned* in, unsigned* narrow, unsigned* wide) {
    const int t = threadIdx.x, line = t % 4 + t / 16 * 4;
    const unsigned *a = in + 96 * blockIdx.x, *b = a + 16, *c = a + 32;
    narrow += 96 * blockIdx.x, wide += 96 * blockIdx.x;
    unsigned d[8], h[4];
    const auto place = [&](int i) { return (t / 16 * 4 + (t & 1) + (i & 2)) * 8 + (i & 5) + (t & 2); };
    for (int i = 0; i < 8; ++i) d[i] = c[place(i)];
    for (int i = 0; i < 4; ++i) h[i] = c[4 * line + i];
    asm("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, {%12, %13}, {%14, %15}, {%0, %1, %2, %3, %4, %5, %6, %7};"
        "mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 {%8, %9, %10, %11}, {%12, %13}, {%14, %15}, {%8, %9, %10, %11};"
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]), "+r"(d[6]), "+r"(d[7]),
          "+r"(h[0]), "+r"(h[1]), "+r"(h[2]), "+r"(h[3])
        : "r"(a[2 * line]), "r"(a[2 * line + 1]), "r"(b[2 * line]), "r"(b[2 * line + 1]));
    for (int i = 0; i < 8; ++i) narrow[place(i)] = d[i];
    for (int i = 0; i < 4; ++i) narrow[64 + 4 * line + i] = h[i];

    const int word = t / 4 * 2 + t % 4;
    unsigned e[4] = {c[2 * t], c[2 * t + 1]}, g[2] = {c[t]};
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%6, %6}, {%7}, {%0, %1, %2, %3};"
        "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%4, %5}, {%6, %6}, {%7}, {%4, %5};"
        : "+r"(e[0]), "+r"(e[1]), "+r"(e[2]), "+r"(e[3]), "+r"(g[0]), "+r"(g[1])
        : "r"(t % 4 < 2 ? a[word] : 0), "r"(t % 4 < 2 ? b[word] : 0));
    wide[2 * t] = e[0], wide[2 * t + 1] = e[1], wide[64 + t] = g[0];
  })"},
      "k");
  constexpr int blocks = 96;
  std::mt19937 random(1);
  // Any bits; subnormal halves and their neighbours; and numbers near 1, which cancel.
  const auto words = test::tabulate(96 * blocks, [&](int i) {
    const auto bits = static_cast<unsigned>(random());
    const int way = i / 96 % 3;
    return way == 0 ? bits : way == 1 ? bits & 0x87FF'87FF : (bits & 0x87FF'87FF) | 0x3800'3800;
  });
  const auto narrow = engine.zeros<unsigned>(words.size());
  const auto wide = engine.zeros<unsigned>(words.size());
  kernel({.grid = blocks, .block = 32}, engine.upload(words), narrow, wide);
  const auto results = narrow.download();
  CHECK((results == wide.download()));
  CHECK(std::count(results.begin(), results.end(), 0U) < 96 * blocks / 4);
}
