#include <algorithm>
#include <array>
#include <cmath>
#include <cukiln/kernels.hpp>
#include <numbers>

#include "support/kernels.hpp"

namespace {

/// Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".
std::array<std::uint32_t, 4> philox(std::uint64_t seed, std::uint64_t sequence,
                                    std::uint64_t index) {
  const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  std::array x{low(index), low(index >> 32), low(sequence), low(sequence >> 32)};
  for (std::uint32_t round = 0; round < 10; ++round) {
    const auto first = std::uint64_t{0xD2511F53} * x[0];
    const auto second = std::uint64_t{0xCD9E8D57} * x[2];
    x = {low(second >> 32) ^ x[1] ^ (low(seed) + round * 0x9E3779B9), low(second),
         low(first >> 32) ^ x[3] ^ (low(seed >> 32) + round * 0xBB67AE85), low(first)};
  }
  return x;
}

float uniform_at(const cukiln::RandomOptions& options, std::uint64_t position) {
  const auto bits = philox(options.seed, options.sequence, position / 4)[position % 4];
  return static_cast<float>(bits) * 0x1p-32F + 0x1p-33F;
}

/// Tests that a true generator passes but for one time in about 10,000 each.
void check_uniformity(std::vector<double> values) {
  const auto count = static_cast<double>(values.size());
  double products = 0;
  std::array<double, 256> cells{};
  for (std::size_t i = 0; i + 1 < values.size(); ++i) {
    products += (values[i] - 0.5) * (values[i + 1] - 0.5);
    if (i % 2 == 0)
      ++cells.at(static_cast<int>(values[i] * 15.999999) * 16 +
                 static_cast<int>(values[i + 1] * 15.999999));
  }
  CHECK(std::abs(12 * products / std::sqrt(count)) < 3.9);  // The correlation of neighbours.
  double chi_squared = 0;
  for (const double cell : cells) chi_squared += std::pow(cell - count / 512, 2) / (count / 512);
  CHECK((chi_squared > 175 && chi_squared < 355));  // Of pairs, with 255 degrees of freedom.
  std::sort(values.begin(), values.end());
  double distance = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    distance = std::max(distance, std::abs(values[i] - (static_cast<double>(i) + 0.5) / count));
  CHECK(distance * std::sqrt(count) < 2.2);  // Kolmogorov and Smirnov.
  CHECK((values.front() > 0 && values.back() <= 1));
}

}  // namespace

TEST_CASE("a uniform fill is Philox's sequence, from any offset and at any address") {
  REQUIRE(philox(0, 0, 0) ==
          std::array<std::uint32_t, 4>{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8});
  const auto engine = test::device();
  const cukiln::Random<float> random(engine);
  for (const int count : {0, 1, 6, 1031}) {
    for (const std::uint64_t offset : {0UL, 3UL, (1UL << 34) - 8, 1UL << 62}) {
      for (const int start : {0, 1}) {
        const cukiln::RandomOptions options{
            .seed = 0x123456789ABC, .sequence = 5UL << 32 | 7, .offset = offset};
        const auto fenced = engine.zeros<float>(count + 8);
        random.uniform(fenced.subview(start, count), options);
        CHECK(fenced.download() == test::tabulate(count + 8, [&](int i) {
                return i >= start && i < start + count ? uniform_at(options, offset + i - start)
                                                       : 0;
              }));
      }
    }
  }
  REFUSAL(random.uniform({}, {.offset = ~0UL})).says("above 2^62");
  REFUSAL(random.normal({}, 0, -1)).says("deviation of -1");
}

TEST_CASE("a normal fill is Box and Muller's transform of that, whatever the launch's shape") {
  const auto engine = test::device();
  const auto out = engine.zeros<float>(1001);
  cukiln::Random<float>(engine).normal(out, 10, 2, {.seed = 4});
  const auto values = out.download();
  for (int i = 0; i < 1001; ++i) {
    const double radius = std::sqrt(-2 * std::log(double{uniform_at({.seed = 4}, i & ~1)}));
    const double angle = 2 * std::numbers::pi * uniform_at({.seed = 4}, i | 1);
    CHECK(std::abs(values[i] - 10 - 2 * radius * (i % 2 == 0 ? std::sin(angle) : std::cos(angle))) <
          1e-4);
  }
  const auto fill = engine.kernel(
      cukiln::Source::file(test::source_path("kernel_sources/random.cu")), "fill<float, true>");
  for (const auto& [grid, block] : {std::pair{1, 1}, {3, 33}, {2, 1024}}) {
    out.zero();
    fill({.grid = grid, .block = block}, out, out.size(), 4, 0, 0, 10.0F, 2.0F);
    CHECK(out.download() == values);
  }
}

TEST_CASE_TEMPLATE("fills pass statistical tests, and go on where the last one ended", T, float,
                   double) {
  const auto engine = test::device();
  const cukiln::Random<T> random(engine);
  const auto out = engine.allocate<T>(engine.device().emulated ? 1 << 16 : 1 << 20);
  random.uniform(out, {.seed = 1});
  const auto uniform = out.download();
  check_uniformity({uniform.begin(), uniform.end()});

  random.normal(out, -3, 0.5, {.seed = 2});
  const auto normal = out.download();
  check_uniformity(test::tabulate(static_cast<int>(normal.size()), [&](int i) {
    return std::erfc(-(normal[i] + 3.0) / 0.5 / std::numbers::sqrt2) / 2;
  }));
  out.zero();
  random.normal(out.subview(0, 777), -3, 0.5, {.seed = 2});
  random.normal(out.subview(777, out.size() - 777), -3, 0.5, {.seed = 2, .offset = 777});
  CHECK(out.download() == normal);
}

TEST_CASE("states are those of curand_init") {
  const auto engine = test::device();
  const auto module =
      engine.module({"k.cu", R"(
#include <curand_kernel.h>
template <class State> __global__ void draw(State* states, unsigned* out) {
  out[threadIdx.x] = curand(states + threadIdx.x);
}
__global__ void by_hand(unsigned* out) {
  curandState state;
  curand_init(9, 20 + threadIdx.x, 6, &state);
  out[threadIdx.x] = curand(&state);
})"},
                    {.kernels = {"draw<curandState>", "draw<curandStatePhilox4_32_10_t>"}});
  const cukiln::RandomOptions options{.seed = 9, .sequence = 20, .offset = 6};
  const cukiln::Launch launch{.grid = 1, .block = 5};
  const auto out = engine.zeros<unsigned>(5);
  module.kernel("draw<curandStatePhilox4_32_10_t>")(
      launch, random_states(engine, cukiln::Generator::philox, 5, options), out);
  CHECK(out.download() == test::tabulate(5, [](int i) { return philox(9, 20 + i, 1)[2]; }));

  module.kernel("by_hand")(launch, out);
  const auto expected = out.download();
  out.zero();
  module.kernel("draw<curandState>")(
      launch, random_states(engine, cukiln::Generator::xorwow, 5, options), out);
  CHECK(out.download() == expected);
}
