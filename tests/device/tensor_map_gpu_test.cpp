#include <fmt/ranges.h>

#include <random>

#include "support/kernels.hpp"

TEST_CASE("the rules of a tensor map are the driver's") {
  const auto engine = test::gpu();
  if (!engine.device().cluster_launch) test::skip("TMA needs sm_90");
  REQUIRE(test::call_driver("cuCtxSetCurrent", engine.context()) == 0);
  // No memory is touched, so the view may claim to be as long as any tensor.
  const auto memory = engine.allocate<float>(64);
  std::mt19937 random(1);
  const auto pick = [&](std::initializer_list<std::int64_t> usual,
                        std::initializer_list<std::int64_t> rare) {
    const auto list = random() % 12 == 0 ? rare : usual;
    return list.begin()[random() % list.size()];
  };
  int accepted = 0;
  int differences = 0;
  for (int round = 0; round < 50'000 && differences < 12; ++round) {
    const auto rank = static_cast<unsigned>(pick({1, 2, 3, 4, 5}, {6}));
    const auto swizzle = static_cast<int>(random() % 4);
    const auto interleave = static_cast<int>(pick({0, 0, 0, 1, 2}, {2}));
    const auto promotion = static_cast<int>(random() % 4);
    cukiln::TensorMapOptions options{.swizzle = cukiln::Swizzle(swizzle > 0 ? 16 << swizzle : 0),
                                     .interleave = cukiln::Interleave(16 * interleave),
                                     .l2_promotion_bytes = promotion > 0 ? 32 << promotion : 0,
                                     .nan_fill = random() % 2 == 0,
                                     .read_only = true};
    std::array<std::uint64_t, 6> sizes{};
    std::array<std::uint64_t, 6> strides{};
    std::array<std::uint32_t, 6> box{};
    std::array<std::uint32_t, 6> steps{};
    for (unsigned i = 0; i < rank; ++i) {
      sizes[i] = options.sizes.values.emplace_back(
          pick({1, 7, 64, 1000}, {0, 1LL << 32, (1LL << 32) + 1}));
      box[i] =
          options.box.values.emplace_back(pick({4, 4, 8, 8, 16, 32}, {0, 1, 6, 228, 256, 257}));
      steps[i] = options.steps.values.emplace_back(
          i == 0 && interleave == 0 ? 1 : pick({1, 1, 2, 3}, {0, 8, 9}));
      if (i > 0)
        strides[i - 1] = 4 * options.strides.values.emplace_back(
                                 pick({8, 64, 4096}, {0, 4, 6, (1LL << 38) - 8, 1LL << 38}));
    }
    auto* address = memory.data() + pick({0, 8}, {1, 4});
    alignas(128) cukiln::TensorMapBytes theirs{};
    const bool driver_accepts =
        test::call_driver("cuTensorMapEncodeTiled", theirs.data(), 7, rank, address, sizes.data(),
                          strides.data(), box.data(), steps.data(), interleave, swizzle, promotion,
                          int{options.nan_fill}) == 0;
    cukiln::TensorMapBytes ours{};
    const auto reason =
        REFUSAL(ours = engine.tensor_map(engine.view(address, PTRDIFF_MAX / 4), options).as())
            .diagnostic;
    if (test::has(reason.message, "the tensor spans")) continue;
    // This rule is in the driver's documentation, but it does not check it.
    if (test::has(reason.message, "needs a swizzle of 32")) continue;
    // The driver rounds a box with steps down, and so takes some that no block has room for.
    if (driver_accepts && test::has(reason.message, "of shared memory")) continue;
    const bool agrees =
        driver_accepts ? ours == theirs : test::has(reason.message, "cannot make the tensor map");
    accepted += driver_accepts ? 1 : 0;
    differences += agrees ? 0 : 1;
    CHECK_MESSAGE(
        agrees,
        fmt::format("driver {}: {} sizes {} strides {} box {} steps {} interleave {} swizzle {}",
                    driver_accepts, reason.message, options.sizes.values, options.strides.values,
                    options.box.values, options.steps.values, interleave, swizzle));
  }
  CHECK(accepted > 2000);
}
