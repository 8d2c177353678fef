// The short suite that `./dev toolkits` runs with each release of CUDA. It needs no nvcc.
#include <cukiln/kernels.hpp>
#include <limits>

#include "support/shared_headers.hpp"

namespace {

const cukiln::Source calls_twice{"k.cu", R"(
extern "C" __device__ int twice(int);
__global__ void k(int* x) { x[0] = twice(21); })"};
const cukiln::Source defines_twice{"twice.cu", R"(
__device__ int factor = 2;
extern "C" __device__ int twice(int x) { return factor * x; })"};

int result_of_k(const cukiln::Source& source, const cukiln::Options& options = {}) {
  const auto engine = test::device();
  const auto x = engine.zeros<int>(1);
  engine.kernel(source, "k", options)(cukiln::threads(1), x);
  return x.download()[0];
}

}  // namespace

TEST_CASE("every release: doctor compiles, links and checks") {
  test::device();
  auto values = test::cukiln_json({"doctor"}).values;
  CHECK(values["/machine/links"] == "\"yes\"");
  CHECK(values["/machine/checked builds"] == "\"yes\"");
}

TEST_CASE("every release: templates, structs and variables have their types") {
  const auto engine = test::device();
  struct Range {
    float low;
    int count;
  };
  const auto module = engine.module({"k.cu", R"(
struct Range { float low; int count; };
__constant__ float step;
template <class T> __global__ void fill(T* x, Range r) {
  if (threadIdx.x < r.count) x[threadIdx.x] = r.low + step * threadIdx.x;
})"},
                                    {.kernels = {"fill<float>"}});
  module.variable<float>("step").set(0.5F);
  const auto x = engine.zeros<float>(3);
  const auto fill = module.kernel("fill<float>");
  fill({.grid = 1, .block = 32}, x, Range{1, 3});
  CHECK(x.download() == std::vector{1.0F, 1.5F, 2.0F});
  struct Swapped {
    int count;
    float low;
  };
  REFUSAL(fill({.grid = 1, .block = 32}, x, Swapped{})).says("low");
}

TEST_CASE("every release: sources, PTX and LTO-IR link") {
  CHECK(result_of_k(calls_twice, {.link = {defines_twice}}) == 42);
  CHECK(result_of_k(calls_twice, {.link = {defines_twice}, .lto = true}) == 42);
  const auto library = test::compile(defines_twice, {.lto = true}, "sm_80");
  CHECK(result_of_k(calls_twice, {.link = {{"twice.ltoir", library.lto_ir()}}}) == 42);
  const auto ptx = test::device({.device = "emulator:sm_80"})
                       .compile(defines_twice, {.nvrtc_options = {"-rdc=true"}})
                       .ptx();
  CHECK(result_of_k(calls_twice, {.link = {{"twice.ptx", ptx.at(0)}}}) == 42);
  REFUSAL(result_of_k(calls_twice, {.link = {defines_twice, defines_twice}}))
      .is("duplicate-symbol");
  REFUSAL(result_of_k(calls_twice)).is("unresolved-symbol").at("k.cu", 3);
}

TEST_CASE("every release: its own PTX is assembled again") {
  const auto image = test::device({.device = "emulator:sm_80"})
                         .compile({"k.cu", "__global__ void k(int* x) { *x = 7; }"});
  CHECK(result_of_k({"k.ptx", image.ptx().at(0)}) == 7);
  CHECK(result_of_k(test::ptx(R"(.visible .entry k(.param .u64 x) {
.reg .u64 p; ld.param.u64 p, [x]; st.u32 [p], 8; })")) == 8);
}

TEST_CASE("every release: the standard library, libcu++, half and host code go together") {
  CHECK(result_of_k({"k.cu", R"(
#include <stdint.h>
#include <cmath>
#include <cstdio>
#include <cuda/std/type_traits>
#include <cuda_fp16.h>
#include <limits>
#include <type_traits>
#include <vector>
static_assert(cuda::std::is_signed<int64_t>::value && std::is_unsigned<uint64_t>::value, "");
__global__ void k(int* x) {
  *x = std::numeric_limits<int8_t>::max() + int(std::sqrt(__half2float(__float2half(9.f))));
}
int main() { std::vector<int> v(1); k<<<1, 1>>>(v.data()); })"}) == 130);
}

TEST_CASE("every release: limits and infinity are constants") {
  CHECK(result_of_k({"k.cu", R"(
#include <cmath>
#include <limits>
static_assert(std::numeric_limits<float>::max() == 0x1.fffffep127f, "");
static_assert(std::numeric_limits<double>::denorm_min() == 0x1p-1074, "");
constexpr float far = INFINITY;
__global__ void k(int* x) { *x = __float_as_int(far) ^ __float_as_int(NAN); })"}) == 0x400000);
}

TEST_CASE("every release: libcu++ finds its own headers beside those of the standard library") {
  CHECK(result_of_k({"k.cu", R"(
#include <cstdint>
#include <atomic>
#include <complex>
#include <cuda/std/chrono>
__global__ void k(int* x) {
  std::atomic<int> sum(std::int_fast16_t(3));
  *x = sum.load() + int((std::complex<float>(1, 2) * std::complex<float>(3, 4)).imag());
})"}) == 13);
}

TEST_CASE("every release: an inlined member has line information") {
  const cukiln::Source source{
      "k.cu",
      "struct H { __device__ float sum() const { return a + b; } float a, b; };\n"
      "__global__ void k(H h, float* out) { *out = h.sum(); }"};
  const auto image = test::device({.device = "emulator:sm_80"}).compile(source);
  CHECK(test::has(image.ptx().at(0), "inlined_at"));
  const cukiln::Source ptx{"k.ptx", image.ptx().at(0)};
  for (const auto& options : {cukiln::Options{}, {.link = {defines_twice}}, {.checked = true}}) {
    CHECK(test::compile(ptx, options).warnings().empty());
    CHECK(test::device().compile(ptx, options).kernels().size() == 1);
  }
}

TEST_CASE("every release: a wrong name gets the kernels that there are") {
  REFUSAL(test::device().kernel({"k.cu", "__global__ void blur() {}"}, "blurr"))
      .is("unknown-kernel")
      .says("blur");
}

TEST_CASE("every release: the kernels that ship run") {
  const auto engine = test::device();
  const auto sums = engine.zeros<float>(4);
  cukiln::Scan<float>(engine).exclusive(engine.upload(std::vector<float>{1, 2, 3, 4}), sums);
  CHECK(sums.download() == std::vector<float>{0, 1, 3, 6});
}

TEST_CASE("every release: cooperative groups reduce") {
  const auto engine = test::device();
  const auto x = engine.zeros<int>(1);
  engine.kernel({"k.cu", R"(
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
__global__ void k(int* x) {
  const int sum = cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), int(threadIdx.x), cg::plus<int>());
  if (threadIdx.x == 0) *x = sum;
})"},
                "k")({.grid = 1, .block = 32}, x);
  CHECK(x.download()[0] == 31 * 32 / 2);
}

TEST_CASE("every release: Philox gives Random123's known answer") {
  CHECK(result_of_k({"k.cu", R"(
#include <curand_kernel.h>
__global__ void k(int* x) {
  curandStatePhilox4_32_10_t state;
  curand_init(0, 0, 0, &state);
  *x = curand(&state);
})"}) == 0x6627e8d5);
}

TEST_CASE("every release: char is signed as the host's is") {
  CHECK(result_of_k({"k.cu", "__global__ void k(int* x) { *x = char(*x - 1); }"}) ==
        static_cast<char>(-1));
  CHECK(
      result_of_k({"k.cu", "#include <limits.h>\n__global__ void k(int* x) { *x = CHAR_MAX; }"}) ==
      std::numeric_limits<char>::max());
}

TEST_CASE("every release: a checked launch finds an overrun, and a mistake has its line") {
  const cukiln::Source overrun{"k.cu", "__global__ void k(int* x) {\n  x[1] = 1;\n}"};
  REFUSAL(result_of_k(overrun, {.checked = true})).is("out-of-bounds").at("k.cu", 2);
  CHECK(test::compile(overrun, {.checked = true}).warnings().empty());
  REFUSAL(result_of_k({"k.cu", "__global__ void k(int* x) {\n  *x = y;\n}"}))
      .is("compile-error")
      .at("k.cu", 2);
}

TEST_CASE(
    "every release: a new worker gives the same code, with the last one's headers if it can") {
  const cukiln::Source source{
      "k.cu", "#include <cuda_fp16.h>\n__global__ void k(float* x) { *x = __half(*x * N); }"};
  test::HeaderCache cache;
  cache.compile(source, {.defines = {{"N", 2}}});
  const cukiln::Options options{.defines = {{"N", 3}}};
  const auto alone =
      cukiln::Compiler({.cache = {.enabled = false}}).compile(source, "sm_90", options);
  const auto image = cache.compile(source, options);
  CHECK((image.ptx() == alone.ptx()));
  if (cache.was_precompiled) CHECK((image.cubin() == alone.cubin()));
  CHECK(cache.was_precompiled == test::can_precompile());
}
