#include "support/support.hpp"

TEST_CASE("launch attributes are held against the device, with both numbers") {
  const auto engine = test::device();
  const auto& device = engine.device();
  if (device.architecture != "sm_90") return;
  const auto kernel = engine.kernel({"k.cu", R"(__global__ void k(int* x) {
  cudaGridDependencySynchronize();
  ++*x;
  cudaTriggerProgrammaticLaunchCompletion();
})"},
                                    "k");
  const auto x = engine.zeros<int>(1);
  const auto large = engine.allocate<char>((128 << 20) + 1);
  const auto refusal = [&](const cukiln::Launch& launch) {
    return REFUSAL(kernel(launch, x)).is("invalid-launch");
  };
  refusal({.threads = 1, .priority = 1}).says("priority of 1").says("0 to -5");
  refusal({.threads = 1, .priority = -6}).says("priority of -6");
  refusal({.threads = 1, .carveout_bytes = 300'000}).says("300000").says("233472");
  refusal({.threads = 1, .shared_bytes = 4096, .carveout_bytes = 50}).says("50 bytes").says("4096");
  refusal({.threads = 1, .l2_window = cukiln::l2_window(large, 0.1F)})
      .says("134217729")
      .says("134217728");
  const auto part = large.subview(0, 100'000'000);
  refusal({.threads = 1, .l2_window = cukiln::l2_window(part)})
      .says("keep 100000000")
      .says("hit ratio of at most 0.");
  refusal({.threads = 1, .l2_window = cukiln::l2_window(x, 1.5F)}).says("1.5");
  REFUSAL(engine.reserve_l2(1 << 30)).says("1073741824").says("allows");

  engine.reserve_l2(1 << 20);
  kernel({.threads = 1,
          .priority = -5,
          .carveout_bytes = 0,
          .l2_window = cukiln::l2_window(part, 0.25F)},
         x);
  kernel({.threads = 1, .dependent = true, .l2_window = cukiln::l2_window(part, 1, true)}, x);
  CHECK(x.download()[0] == 2);
}

TEST_CASE("an older device refuses what it lacks") {
  const cukiln::Engine engine({.device = "emulator:sm_75"});
  const auto kernel = engine.kernel({"k.cu", "__global__ void k() {}"}, "k");
  const auto x = engine.zeros<int>(4);
  REFUSAL(kernel({.threads = 1, .dependent = true})).says("sm_90").says("sm_75");
  REFUSAL(kernel({.threads = 1, .l2_window = cukiln::l2_window(x)})).says("limit of 0");
  REFUSAL(engine.tensor_map(x, {.sizes = {4}, .box = {4}}))
      .is("architecture-mismatch")
      .says("sm_75");
}
