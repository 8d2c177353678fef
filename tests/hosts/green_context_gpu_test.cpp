#include <array>
#include <set>
#include <thread>

#include "support/blocker.hpp"
#include "support/command.hpp"

namespace {

const cukiln::Source where_am_i{"where.cu", R"(
__global__ void where(unsigned* places) {
  for (const auto start = clock64(); clock64() - start < 100000;) {}
  asm("mov.u32 %0, %smid;" : "=r"(places[blockIdx.x]));
})"};

/// Sixteen multiprocessors of a GPU.
struct GreenContext {
  explicit GreenContext(int gpu) {
    int version = 0;
    test::call_driver("cuDriverGetVersion", &version);
    if (version < 12050) test::skip("the driver has no green contexts with streams");
    using Resource = std::array<unsigned, 36>;
    Resource whole{};
    Resource part{};
    unsigned groups = 1;
    void* description = nullptr;
    REQUIRE(test::call_driver("cuDeviceGetDevResource", gpu, &whole, 1) == 0);
    REQUIRE(test::call_driver("cuDevSmResourceSplitByCount", &part, &groups, &whole, nullptr, 0U,
                              16U) == 0);
    REQUIRE(test::call_driver("cuDevResourceGenerateDesc", &description, &part, 1U) == 0);
    REQUIRE(test::call_driver("cuGreenCtxCreate", &handle, description, gpu, 1U) == 0);
    REQUIRE(test::call_driver("cuCtxFromGreenCtx", &context, handle) == 0);
    REQUIRE(test::call_driver("cuGreenCtxStreamCreate", &stream, handle, 1U, 0) == 0);
  }
  ~GreenContext() {
    test::call_driver("cuStreamDestroy_v2", stream);
    test::call_driver("cuGreenCtxDestroy", handle);
  }
  GreenContext(const GreenContext&) = delete;
  GreenContext& operator=(const GreenContext&) = delete;

  void* handle = nullptr;
  void* context = nullptr;
  CUstream_st* stream = nullptr;
};

void check_stays_on_16(const cukiln::Engine& engine, CUstream_st* handle) {
  for (const bool checked : {false, true}) {
    const auto kernel = engine.kernel(where_am_i, "where", {.checked = checked});
    const auto places = engine.zeros<unsigned>(2000);
    engine.synchronize();
    const auto stream = engine.stream(handle);
    const auto start = stream.record();
    kernel({.grid = 2000, .block = 32, .stream = stream}, places);
    CHECK(stream.record().milliseconds_since(start) > 0);
    kernel({.grid = 2000, .block = 32, .stream = handle}, places);
    engine.synchronize();
    const auto seen = places.download();
    CHECK(std::set(seen.begin(), seen.end()).size() == 16);
    REFUSAL(kernel({.grid = 2000, .block = 1024, .stream = stream, .cooperative = true}, places))
        .says(checked ? "that fit" : "the 32 that fit");
  }
}

}  // namespace

TEST_CASE("an engine on the primary context launches into a green context's stream") {
  const auto engine = test::gpu();
  const GreenContext green(engine.device().index);
  check_stays_on_16(engine, green.stream);
}

TEST_CASE("a dropped buffer outlasts the work in a green context's stream") {
  const auto engine = test::gpu();
  const GreenContext green(engine.device().index);
  const test::Blocker blocker(engine);
  const auto out = engine.zeros<int>(2);
  const auto copy =
      engine.kernel({"k.cu", "__global__ void k(int* to, const int* from) { *to = *from; }"}, "k");
  const cukiln::Launch launch{.grid = 1, .block = 1, .stream = green.stream};
  blocker.hold(green.stream);
  copy(launch, out, engine.upload(std::vector{4}));
  copy(launch, out.subview(1, 1), engine.upload(std::vector{5}).data());
  const auto other = engine.zeros<int>(1);
  engine.allocate<char>(engine.device().memory_bytes / 12).data();
  CHECK(blocker.is_holding());
  std::thread releaser([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    blocker.release();
  });
  engine.zeros<int>(1);  // Too much is held, so this waits.
  CHECK(!blocker.is_holding());
  releaser.join();
  engine.synchronize();
  CHECK(out.download() == std::vector{4, 5});
}

TEST_CASE("an engine adopts a green context, and reports its multiprocessors") {
  const auto whole = test::gpu();
  const GreenContext green(whole.device().index);
  REQUIRE(test::call_driver("cuCtxPushCurrent_v2", green.context) == 0);
  const cukiln::Engine engine;
  void* popped = nullptr;
  REQUIRE(test::call_driver("cuCtxPopCurrent_v2", &popped) == 0);
  CHECK(engine.device().multiprocessors == 16);
  check_stays_on_16(engine, nullptr);
  check_stays_on_16(engine, green.stream);
}
