#include <cstring>
#include <random>

#include "support/command.hpp"
#include "support/curand_sources.hpp"

namespace {

cukiln::Source built_by_nvcc(std::string_view text) {
  return {"oracle.cubin",
          test::nvcc(text, {"-cubin", "-arch=" + test::gpu().device().architecture})};
}

std::vector<char> draw_everything(const cukiln::Source& source,
                                  const cukiln::Options& options = {}) {
  const auto engine = test::gpu();
  const auto tables = engine.allocate<std::uint32_t>(16384);
  // Direction vectors; at byte 1024 a curandStateMtgp32; at byte 8192 its parameters, all of
  // them 3.
  std::vector<std::uint32_t> words(tables.size(), 3);
  std::generate_n(words.begin(), 256 + 1024, std::mt19937(1));
  words[1280] = words[1281] = 0;
  const void* parameters = tables.data() + 2048;
  std::memcpy(&words[1282], &parameters, sizeof(parameters));
  tables.upload(words);
  const auto out = engine.zeros<char>(32 * test::curand_bytes_each);
  engine.kernel(source, "all", options)({.grid = 1, .block = 32}, out, tables, 0);
  return out.download();
}

}  // namespace

TEST_CASE("cuRAND gives nvcc's numbers bit for bit, included or only declared") {
  const auto expected = draw_everything(built_by_nvcc(test::curand_api_source(true)));
  CHECK(std::count(expected.begin(), expected.end(), 0) < 32 * (4096 - 500));
  CHECK(draw_everything({"included.cu", test::curand_api_source(true)}) == expected);
  CHECK(draw_everything({"declared.cu", test::curand_api_source(false)}) == expected);
  CHECK(draw_everything({"declared.cu", test::curand_api_source(false)}, {.lto = true}) ==
        expected);
}

TEST_CASE("old PTX gives nvcc's numbers, linked by nvJitLink or by the driver") {
  const auto engine = test::gpu();
  const auto draw = [&engine](const cukiln::Image& image) {
    const auto out = engine.zeros<float>(64);
    engine.load(image).kernel("draw")({.grid = 1, .block = 64}, out);
    return out.download();
  };
  const auto expected = draw(engine.compile(built_by_nvcc(R"(#include <curand_kernel.h>
    __global__ void draw(float* out) { curandState s; curand_init(1234, threadIdx.x, 0, &s); out[threadIdx.x] = curand_uniform(&s); })")));
  CHECK(expected[0] != expected[1]);
  const cukiln::Source mangled{"old.ptx",
                               test::old_curand_ptx("_Z11curand_inityyyP17curandStateXORWOW",
                                                    "_Z14curand_uniformP17curandStateXORWOW")};
  CHECK(draw(engine.compile(mangled)) == expected);
  CHECK(draw(test::compile(mangled, {}, "compute_75")) == expected);
}
