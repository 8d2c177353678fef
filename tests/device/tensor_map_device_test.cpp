#include "support/hopper.hpp"

namespace {

using cukiln::Interleave;
using cukiln::Swizzle;

struct Tensor {
  Tensor() {
    if (!engine.device().emulated && !engine.device().cluster_launch) test::skip("TMA needs sm_90");
  }
  test::Refusal refusal(const cukiln::TensorMapOptions& options) const {
    return REFUSAL(engine.tensor_map(x, options)).is("invalid-argument");
  }

  const cukiln::Engine engine = test::device();
  const cukiln::Buffer<float> x = engine.zeros<float>(64 * 64);
};

}  // namespace

TEST_CASE_FIXTURE(Tensor, "each rule of a tensor map has its own message") {
  refusal({}).says("0 dimensions");
  refusal({.sizes = {4, 1, 1, 1, 1, 1}}).says("6 dimensions");
  refusal({.sizes = {64, 0}, .box = {4, 1}}).says("size of dimension 1 is 0");
  refusal({.sizes = {(1LL << 32) + 1}, .box = {4}}).says("4294967297").says("4294967296");
  refusal({.sizes = {63, 2}, .box = {4, 1}})
      .says("252 bytes")
      .says("multiple of 16")
      .says("4 elements");
  refusal({.sizes = {4, 1}, .strides = {1LL << 38}, .box = {4, 1}}).says("1099511627776");
  refusal({.sizes = {4, 1}, .strides = {-4}, .box = {4, 1}}).says("-16 bytes");
  refusal({.sizes = {4, 4}, .strides = {1, 4}, .box = {4, 1}}).says("1 strides").says("got 2");
  refusal({.sizes = {64, 64}, .box = {4}}).says("2 sizes of the box").says("got 1");
  refusal({.sizes = {64, 64}, .box = {4, 257}}).says("box of dimension 1 is 257").says("256");
  refusal({.sizes = {64, 64}, .box = {6, 1}}).says("24 bytes").says("multiple of 4");
  refusal({.sizes = {64, 64}, .box = {256, 256}}).says("262144").says("shared memory");
  refusal({.sizes = {64, 64}, .box = {4, 4}, .steps = {1, 9}}).says("step of dimension 1 is 9");
  refusal({.sizes = {64, 64}, .box = {4, 4}, .steps = {2, 1}}).says("ignores");
  refusal({.sizes = {64, 64}, .box = {32, 4}, .swizzle = Swizzle::bytes_64})
      .says("128 bytes")
      .says("spans 64");
  refusal({.sizes = {64, 64}, .box = {4, 4}, .interleave = Interleave::bytes_16}).says("needs 3");
  refusal({.sizes = {8, 8, 8}, .box = {8, 1, 1}, .interleave = Interleave::bytes_32})
      .says("needs a swizzle of 32");
  refusal({.sizes = {4, 8, 8},
           .strides = {4, 32},
           .box = {4, 1, 1},
           .swizzle = Swizzle::bytes_32,
           .interleave = Interleave::bytes_32})
      .says("no multiple of 32");
  refusal({.sizes = {64}, .box = {4}, .l2_promotion_bytes = 32}).says("L2 promotion");
  refusal({.sizes = {64, 65}, .box = {4, 1}}).says("spans 4160").says("has 4096");
  refusal({.sizes = {1025, 1, 1},
           .strides = {8, 8},
           .box = {4, 1, 1},
           .interleave = Interleave::bytes_16})
      .says("spans 4100");
  const cukiln::TensorMapOptions row{.sizes = {16}, .box = {16}};
  REFUSAL(engine.tensor_map(x.subview(1, 64), row)).says("4 bytes after a multiple of 16");
  REFUSAL(engine.tensor_map(x.as<int>(), {.sizes = {16}, .box = {4}, .nan_fill = true}))
      .says("NaN")
      .says("int");
  REFUSAL(engine.tensor_map(x.as<double>(), {.sizes = {16}, .box = {4}, .tf32 = true}))
      .says("TF32");
  REFUSAL(engine.tensor_map(x.as<std::array<float, 2>>(), row)).says("its elements are");
  REFUSAL(engine.tensor_map(cukiln::View<float>(), row)).is("invalid-handle");
  CHECK(engine.tensor_map(x.as<std::byte>(), row).as() != engine.tensor_map(x, row).as());
}

TEST_CASE_FIXTURE(Tensor, "no store by a map reaches the columns beside its tensor") {
  const auto module = engine.module({"k.cu", R"(
#define STORE(how) __shared__ alignas(128) float tile[16]; for (float& value : tile) value = 7; \
  asm volatile("fence.proxy.async;" how ".bulk_group [%0, {0, 0}], [%1]; cp.async.bulk.commit_group;" \
               "cp.async.bulk.wait_group 0;" :: "l"(&to), "r"(at(tile)) : "memory");
using Map = const CUtensorMap;
__global__ void put(__grid_constant__ Map to) { STORE("cp.async.bulk.tensor.2d.global.shared::cta") }
__global__ void add(__grid_constant__ Map to) { STORE("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add") }
__global__ void copy(__grid_constant__ Map from, __grid_constant__ Map to) {
  __shared__ alignas(128) float tile[16];
  __shared__ Barrier done;
  start(done); fence_proxy();
  asm volatile("cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {0, 0}];" :: "l"(&from));
  expect(done, 64); load(tile, from, 0, 0, done); await(done);
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, 0}], [%1]; cp.async.bulk.commit_group;"
               "cp.async.bulk.wait_group 0;" :: "l"(&to), "r"(at(tile)) : "memory");
})"},
                                    test::with_hopper_helpers());
  const auto y = engine.upload(std::vector<float>(24, 1));
  cukiln::TensorMapOptions slice{.sizes = {5, 2}, .strides = {12}, .box = {8, 2}};
  refusal(slice).says("rows have 20 bytes").says("the 12 bytes after each").says("sizes[0] 8");
  refusal({.sizes = {5}, .box = {8}}).says("read_only");
  const auto of_const = engine.tensor_map(cukiln::View<const float>(y), slice);
  slice.read_only = true;
  const auto for_loads = engine.tensor_map(y, slice);
  const auto whole = engine.tensor_map(x, {.sizes = {8, 2}, .box = {8, 2}});
  const cukiln::Launch one{.grid = 1, .block = 1};
  for (const auto* name : {"put", "add"}) {
    const auto kernel = module.kernel(name);
    kernel(one, whole);  // What this launch teaches the kernel must not let the next ones pass.
    for (const auto& map : {of_const, for_loads})
      REFUSAL(kernel(one, map)).is("invalid-argument").says("stores by it");
  }
  CHECK(x.subview(0, 16).download() == std::vector<float>(16, 14));
  const auto copy = module.kernel("copy");
  for (int i = 0; i < 2; ++i) copy(one, for_loads, whole);
  REFUSAL(copy(one, whole, for_loads)).says("argument 1");
  CHECK(x.subview(0, 8).download() == std::vector<float>{1, 1, 1, 1, 1, 0, 0, 0});
  CHECK(y.download() == std::vector<float>(24, 1));
}

TEST_CASE_FIXTURE(Tensor, "a tensor map passes only for a parameter that TMA can read") {
  const auto module = engine.module({"k.cu", R"(#include <cuda.h>
__global__ void any(const __grid_constant__ CUtensorMap map, int* out) {
  for (int i = 0; i < 32; ++i) out[i] = reinterpret_cast<const int*>(&map)[i];
}
__global__ void by_value(CUtensorMap map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory"); }
struct Floats { float values[32]; };
__global__ void floats(Floats) {}
__global__ void pointer(const CUtensorMap*) {})"});
  const auto map =
      engine.tensor_map(x, {.sizes = {64, 64}, .box = {32, 8}, .swizzle = Swizzle::bytes_128});
  const auto out = engine.zeros<int>(32);
  const auto one = cukiln::threads(1);
  for (int i = 0; i < 2; ++i) module.kernel("any")(one, map, out);
  const auto words = map.as<std::array<int, 32>>();
  CHECK(out.download() == std::vector(words.begin(), words.end()));
  CHECK_NOTHROW(
      engine.kernel(test::ptx(".entry k(.param .align 64 .b8 map[128]) { ret; }"), "k")(one, map));
  REFUSAL(module.kernel("by_value")(one, map)).says("local memory").says("__grid_constant__");
  REFUSAL(module.kernel("floats")(one, map)).says("a tensor map").says("Floats");
  REFUSAL(module.kernel("pointer")(one, map)).says("__grid_constant__");
  REFUSAL(module.kernel("any")(one, cukiln::TensorMap(), out)).is("invalid-handle");
  const cukiln::Engine other({.device = "emulator:sm_100"});
  REFUSAL(module.kernel("any")(
              one, other.tensor_map(other.zeros<int>(4), {.sizes = {4}, .box = {4}}), out))
      .is("wrong-device");
}

TEST_CASE_FIXTURE(
    Tensor, "candidates may have tensor maps and numbers of their own, over the same memory") {
  const test::Scratch scratch;
  const cukiln::Source source{"k.cu", R"(#include <cuda.h>
__global__ void k(const __grid_constant__ CUtensorMap map, int box, int* out) { *out = box == BOX ? 7 : 8; })"};
  const auto out = engine.zeros<int>(2);
  const auto tuning = cukiln::tune(
      engine, source, "k",
      {.candidates = cukiln::combinations({{"BOX", {3, 4, 8, 12}}}),
       .launch = [](const cukiln::Candidate&) { return cukiln::threads(1); },
       .file = scratch.path("tuning.json"),
       .arguments_for = [&](const cukiln::Candidate& c) -> std::vector<cukiln::Argument> {
         return {engine.tensor_map(x, {.sizes = {64}, .box = {c["BOX"]}}), c["BOX"],
                 out.subview(c["BOX"] == 12 ? 1 : 0, 1)};
       }});
  CHECK(tuning.ranking.size() == 2);
  REQUIRE(tuning.rejected.size() == 2);
  test::Refusal{tuning.rejected[0].diagnostics.at(0)}.says("12 bytes");
  test::Refusal{tuning.rejected[1].diagnostics.at(0)}.says("argument 2 differs");
  CHECK(out.download() == std::vector{0, 0});
  tuning.kernel.launch(tuning.launch, tuning.arguments);
  CHECK(out.download() == std::vector{7, 0});
}
