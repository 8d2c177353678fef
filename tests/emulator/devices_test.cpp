#include <cfenv>
#include <cmath>

#include "support/command.hpp"
#include "support/kernels.hpp"

TEST_CASE("devices of several architectures exist at once, each with its own code and limits") {
  const cukiln::Source source{"k.cu", "__global__ void k(int* out) { *out = __CUDA_ARCH__; }"};
  std::vector<cukiln::Engine> engines;
  // The programming guide's largest shared memory for a block, in KiB.
  for (const auto& [architecture, shared] :
       {std::pair(75, 64), {80, 163}, {86, 99}, {90, 227}, {100, 227}, {120, 99}}) {
    const auto& engine = engines.emplace_back(
        cukiln::EngineOptions{.device = "emulator:sm_" + std::to_string(architecture)});
    const auto kernel = engine.kernel(source, "k");
    const auto out = engine.zeros<int>(1);
    const std::size_t most = 1024 * shared;
    kernel({.threads = 1, .shared_bytes = most}, out);
    CHECK(out.download()[0] == 10 * architecture);
    REFUSAL(kernel({.threads = 1, .shared_bytes = most + 1}, out)).is("invalid-launch");
    REFUSAL(kernel({.grid = 1, .block = 1025}, out)).is("invalid-launch");
  }
  REFUSAL(engines[0].kernel(source, "k")(cukiln::threads(1), engines[1].zeros<int>(1)))
      .is("wrong-device")
      .says("sm_80");
  REFUSAL(engines[0].load(engines[1].compile(source))).is("architecture-mismatch");
  REFUSAL(
      engines[0].compile({"k.cu", "__global__ void k(int* x) { *x = __reduce_add_sync(1, *x); }"}))
      .says("__reduce_add_sync");
  REFUSAL(cukiln::Engine({.device = "emulator:sm_42"})).is("invalid-option").says("sm_90");
}

TEST_CASE("what is not emulated is refused before anything runs, with its name and line") {
  const auto engine = test::emulator();
  const auto x = engine.zeros<int>(100);
  const auto refusal = [&](const std::string& declarations, const std::string& statement) {
    const auto module =
        engine.module({"k.cu", declarations + "\n__global__ void k(int* x) { *x = 1; if (x[1])\n" +
                                   statement + "}\n__global__ void plain(int* x) { x[2] += 1; }"});
    module.kernel("plain")(cukiln::threads(1), x);
    return REFUSAL(module.kernel("k")(cukiln::threads(32), x))
        .is("not-emulated")
        .at("k.cu", 3)
        .diagnostic.message;
  };
  CHECK(test::has(refusal("", "*x = tex2DGrad<int>(x[1], 0, 0, {1, 0}, {0, 1});"), "tex.grad"));
  CHECK(test::has(refusal("", "*x = texCubemap<int>(x[1], 0, 0, 1);"), "tex.cube"));
  CHECK(test::has(refusal("", "asm volatile(\"mov.u32 %0, %pm0;\" : \"=r\"(*x));"), "%pm0"));
  CHECK(
      test::has(refusal("__global__ void leaf() {}", "leaf<<<1, 1>>>();"), "launch from a kernel"));
  CHECK(x.subview(0, 3).download() == std::vector{0, 0, 4});

  const auto cubin = engine.compile({"k.cu", "__global__ void k() {}"}).cubin();
  REFUSAL(engine.module({"k.cubin", cubin})).is("not-emulated").says("machine code");
}

TEST_CASE("a kernel ignores the host's rounding mode and traps, and leaves them as they were") {
  const auto engine = test::emulator();
  const auto kernel = engine.kernel(
      {"k.cu", "__global__ void k(float* x) { x[0] /= x[1]; x[1] = __fdiv_rd(x[1], x[2]); }"}, "k");
  const auto x = engine.upload(std::vector<float>{1, 3, 0});
  std::fesetround(FE_TOWARDZERO);
  feenableexcept(FE_DIVBYZERO);
  const int traps = fegetexcept();  // Most Arm processors have none.
  kernel(cukiln::threads(1), x);
  CHECK(fedisableexcept(FE_DIVBYZERO) == traps);
  CHECK(std::fegetround() == FE_TOWARDZERO);
  std::fesetround(FE_TONEAREST);
  CHECK(x.download() == std::vector<float>{0x1.555556p-2F, INFINITY, 0});
}

TEST_CASE("new memory is not zero, and a copy outside an allocation is refused") {
  const auto engine = test::emulator();
  const auto buffer = engine.allocate<std::uint8_t>(3);
  CHECK(buffer.download() == std::vector<std::uint8_t>(3, 0xCD));
  REFUSAL(engine.view(buffer.data(), 4).download()).is("invalid-argument");
  int on_host = 0;
  REFUSAL(engine.view(&on_host, 1).zero()).is("invalid-argument");
}

TEST_CASE("without a GPU, the demo and the command emulate and say so, and a program does not") {
  const auto no_gpu = test::with_fake_driver({"FAKE_INIT_STATUS=100"});
  const auto demo = test::run({test::build_path("bin/demo")}, no_gpu);
  CHECK(demo.status == 0);
  for (const auto* phrase : {"emulates", "pi = 3.14", "error[invalid-ptx]"})
    CHECK(test::has(demo.out, phrase));

  const test::Scratch scratch;
  auto outcome = test::cukiln_json(
      {"run", scratch.write("k.cu", "__global__ void k() {}"), "k", "--threads", "1"}, no_gpu);
  CHECK(outcome.values["/device/emulated"] == "true");
  CHECK(test::has(outcome.err, "emulating sm_90, as there is no usable GPU"));

  const auto program = test::run({test::build_path("bin/first_program")}, no_gpu);
  CHECK(program.status == 1);
  CHECK(test::has(program.err, "(or CUKILN_DEVICE) to emulator"));
}
