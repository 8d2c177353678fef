#include <bit>

#include "support/kernels.hpp"

TEST_CASE("a kernel reads its device as constants") {
  const auto device = test::device().device();
  const auto facts = test::run_kernel<std::size_t>(R"(
#if CUKILN_MULTIPROCESSORS < 1
#error
#endif
__global__ void k(size_t* out) {
  constexpr size_t facts[]{CUKILN_MULTIPROCESSORS, CUKILN_L2_BYTES, CUKILN_MAX_THREADS_PER_BLOCK,
      CUKILN_MAX_THREADS_PER_MULTIPROCESSOR, CUKILN_MAX_REGISTERS_PER_BLOCK,
      CUKILN_MAX_SHARED_BYTES_PER_BLOCK, CUKILN_SHARED_BYTES_PER_MULTIPROCESSOR};
  for (size_t fact : facts) *out++ = fact;
})",
                                                   cukiln::threads(1), 7);
  const auto size = [](int value) { return static_cast<std::size_t>(value); };
  CHECK(facts == std::vector{size(device.multiprocessors), device.l2_bytes, size(1024),
                             size(device.max_threads_per_multiprocessor), size(65536),
                             device.max_shared_bytes_per_block,
                             device.shared_bytes_per_multiprocessor});
  CHECK(facts[6] >= facts[5]);
}

TEST_CASE("a fact is found wherever it stands, and a define overrides it") {
  const test::Scratch scratch;
  scratch.write("hidden.cuh", "#define N CUKILN_MULTIPROCESSORS\n");
  const std::string body = "\n__global__ void k(int* out) { *out = N; }";
  const auto stored = [&](const std::string& head, const cukiln::Options& options) {
    return test::run_kernel<int>(head + body, {.grid = 1, .block = 1}, 1, options)[0];
  };
  const int count = test::device().device().multiprocessors;
  const std::vector directories{scratch.path()};
  CHECK(stored("#include <hidden.cuh>", {.include_dirs = directories}) == count);
  CHECK(stored("#define H <hidden.cuh>\n#include H", {.include_dirs = directories}) == count);
  CHECK(stored("#define FACT(x) CUKILN_##x\n#define N FACT(MULTIPROCESSORS)", {}) == count);
  CHECK(stored("", {.defines = {{"N", "CUKILN_MULTIPROCESSORS"}}}) == count);
  CHECK(stored("", {.nvrtc_options = {"-DN=CUKILN_MULTIPROCESSORS"}}) == count);
  CHECK(stored("#define N CUKILN_MULTIPROCESSORS", {.defines = {{"CUKILN_MULTIPROCESSORS", 3}}}) ==
        3);
}

TEST_CASE("a float is a template argument under C++20, exactly") {
  const auto engine = test::device();
  const auto out = engine.zeros<float>(1);
  const float value = -1.0F / 3;
  engine.kernel({"k.cu", "template <class T, T a> __global__ void k(T* out) { *out = a; }"},
                cukiln::instance("k", {cukiln::type<float>(), value}),
                {.nvrtc_options = {"-std=c++20"}})(cukiln::threads(1), out);
  CHECK(std::bit_cast<int>(out.download()[0]) == std::bit_cast<int>(value));
}

TEST_CASE("with no list, the devices that are prepared are the chosen ones") {
  const auto chosen = test::device().device();
  const auto prepared = cukiln::prepare_devices(
      {{{"k.cu", "__global__ void answer(int* out, int n) { *out = 7 * n; }"}}});
  REQUIRE(prepared.size() == 1);
  CHECK(prepared[0].engine.device().name == chosen.name);
  CHECK(test::run_answer(prepared[0].engine, prepared[0].modules.at(0)) == 42);
}
