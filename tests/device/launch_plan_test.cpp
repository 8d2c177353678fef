#include "device/launch_plan.hpp"

#include <random>

#include "device/texture.hpp"
#include "support/support.hpp"

using namespace cukiln::detail;

namespace {

const cukiln::DeviceInfo hopper{.architecture = "sm_90",
                                .max_threads_per_block = 1024,
                                .max_registers_per_block = 65536,
                                .max_shared_bytes_per_block = 232448,
                                .max_block = {1024, 1024, 64},
                                .max_grid = {2147483647, 65535, 65535},
                                .cooperative_launch = true,
                                .cluster_launch = true};

class PlannedFunction final : public DeviceFunction {
 public:
  explicit PlannedFunction(const FunctionLimits& limits) : DeviceFunction("k") { limits_ = limits; }
  BlockAdvice compute_advice(std::uint32_t) override {
    return {static_cast<std::uint16_t>(limits_.max_threads), 264};
  }
  void launch(const Shape&, void**) override {}
  CUfunc_st* handle() const override { return nullptr; }
};

Shape planned(const cukiln::Launch& launch,
              const FunctionLimits& limits = {.registers = 32, .max_threads = 1024}) {
  PlannedFunction function(limits);
  Shape shape;
  return plan_launch(launch, function, hopper, shape) ? shape : Shape{};
}

}  // namespace

TEST_CASE("a block is as large as is advised, unless the work is too small to fill the device") {
  CHECK(planned(cukiln::threads(1 << 24)).block == Extent{1024, 1, 1});
  CHECK(planned(cukiln::threads(10'000)).block == Extent{128, 1, 1});
  CHECK(planned(cukiln::threads(3)).block == Extent{32, 1, 1});
  CHECK(planned(cukiln::threads(4000, 3000)).block == Extent{32, 32, 1});
  CHECK(planned({.threads = 1000, .block = 64}).grid == Extent{16, 1, 1});
  CHECK(planned(cukiln::threads(std::size_t{1} << 33)).grid == Extent{1 << 23, 1, 1});
}

TEST_CASE("property: a launch by count covers the work, with less than a block to spare each way") {
  std::mt19937 random(7);
  for (int round = 0; round < 3000; ++round) {
    std::array<std::uint32_t, 3> work{};
    for (auto& size : work) size = 1 + random() % (1U << random() % 15);
    const auto most = static_cast<int>(1 + random() % 1024);
    const auto shape = planned(cukiln::threads(work[0], work[1], work[2]), {.max_threads = most});
    for (int i = 0; i < 3; ++i)
      REQUIRE((shape.grid[i] * shape.block[i] >= work[i] &&
               (shape.grid[i] - 1) * shape.block[i] < work[i]));
    const auto threads = volume(shape.block);
    REQUIRE((std::has_single_bit(threads) && (threads >= 32 || most < 32)));
  }
}

TEST_CASE("an empty launch is no launch") {
  CHECK(planned(cukiln::threads(0)).grid == Extent{});
  CHECK(planned({.grid = {4, 0}, .block = 32}).grid == Extent{});
}

TEST_CASE("a launch past a limit shows both numbers") {
  REFUSAL(planned({.grid = 1, .block = 2048})).is("invalid-launch").says("2048").says("1024");
  REFUSAL(planned({.grid = 1, .block = {64, 32}})).says("2048 threads").says("1024");
  REFUSAL(planned({.grid = 1, .block = 0})).says("block of 0");
  REFUSAL(planned({.grid = {1, 70000}, .block = 1})).says("70000").says("65535");
  REFUSAL(planned({.threads = INT64_MAX, .block = 1})).says("2147483647");
  REFUSAL(planned(cukiln::threads(-5))).says("-5").says("negative");
  REFUSAL(planned({})).says("either threads or a grid");
  REFUSAL(planned({.grid = 1, .shared_bytes = 200000}, {.shared_bytes = 40000}))
      .says("200000")
      .says("40000")
      .says("232448")
      .says("192448");
  REFUSAL(planned({.grid = 1, .block = 1024}, {.registers = 128, .max_threads = 512}))
      .says("128 registers x 1024 threads take 131072")
      .says("65536")
      .says("at most 512");
  REFUSAL(planned({.grid = 1, .block = 256}, {.registers = 32, .max_threads = 128}))
      .says("launch bounds of 128");
}

TEST_CASE("what a kernel requires of blocks and clusters is supplied or checked") {
  const FunctionLimits limits{
      .max_threads = 64, .required_block = {64, 1, 1}, .required_cluster = {4, 1, 1}};
  CHECK(planned(cukiln::threads(65), limits).grid == Extent{4, 1, 1});
  REFUSAL(planned({.grid = 4, .block = 32}, limits)).says("requires 64");
  REFUSAL(planned({.grid = 6}, limits)).says("no multiple of a cluster of 4");
  REFUSAL(planned({.grid = 4, .cluster = 2}, limits))
      .says("its cluster is 2, but the kernel requires 4");
}

TEST_CASE("texture options that CUDA would ignore or refuse are explained") {
  const auto plan = [](const HostType& type, std::size_t count,
                       const cukiln::TextureOptions& options) {
    return plan_texture({&type, nullptr, count}, options, false);
  };
  CHECK(plan(host_type<float>, 24, {.height = 3, .channels = 2}).options.width == 4);
  REFUSAL(plan(host_type<double>, 4, {})).is("invalid-argument").says("'double'");
  REFUSAL(plan(host_type<float>, 10, {.width = 4, .height = 3}))
      .says("10 elements do not fill 4 x 3");
  REFUSAL(plan(host_type<float>, 0, {})).says("at least one");
  REFUSAL(plan(host_type<float>, 3, {.channels = 3})).says("1, 2 or 4");
  REFUSAL(plan(host_type<float>, 4, {.address = cukiln::AddressMode::wrap})).says("normalized");
  REFUSAL(plan(host_type<int>, 4, {.filter = cukiln::Filter::linear})).says("linear filtering");
}
