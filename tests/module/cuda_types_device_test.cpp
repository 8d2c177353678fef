// Arguments and variables of the types in CUDA's own headers.
#include "support/kernels.hpp"

#ifdef HAVE_CUDA_HEADERS
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <vector_types.h>

#include <complex>

namespace {

const cukiln::Module& typed_module() {
  static const auto module = test::device().module({"typed.cu", R"(
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
struct Mixed { __half2 pair; __nv_bfloat16 one; };
__device__ __half knob;
__global__ void halves(const __half* x, __half y, float* out) { *out = float(*x) + float(y) + float(knob); }
__global__ void pairs(const __half2* x, __nv_bfloat162 y, float* out) { *out = float(x->y) + float(y.y); }
__global__ void mixed(Mixed m, float* out) { *out = float(m.pair.x) + float(m.one); }
__global__ void bytes(const __nv_fp8_e4m3* x, __nv_fp8_e5m2 y, float* out) { *out = float(*x) + float(y); }
__global__ void vectors(float2 v, const float4* w) {}
)"});
  return module;
}

/// What a kernel of that module stores in its last argument.
template <class... Arguments>
float result_of(const char* kernel, const Arguments&... arguments) {
  const auto out = test::device().zeros<float>(1);
  typed_module().kernel(kernel)(cukiln::threads(1), arguments..., out);
  return out.download()[0];
}

template <class T>
cukiln::Buffer<T> buffer_of(T value) {
  return test::device().upload(std::vector<T>{value});
}

}  // namespace

TEST_CASE("f16 is not bf16: in a buffer, by value, in a struct or as a variable") {
  const auto half = buffer_of(__half(3));
  typed_module().variable<__half>("knob").set(100);
  CHECK(result_of("halves", half, __half(20)) == 123);
  REFUSAL(result_of("halves", buffer_of(__nv_bfloat16(3)), __half(20)))
      .is("invalid-argument")
      .says("argument 0")
      .says("__nv_bfloat16")
      .says("__half");
  REFUSAL(result_of("halves", half, __nv_bfloat16(20))).says("argument 1");
  REFUSAL(result_of("halves", buffer_of<unsigned short>(3), __half(20))).says("argument 0");
  REFUSAL(typed_module().variable<__nv_bfloat16>("knob")).is("invalid-argument").says("'__half'");

  // clang-format off
  struct Right { __half2 pair; __nv_bfloat16 one; };
  struct Wrong { __half2 pair; __half one; };
  struct Bits { unsigned short bits; };
  // clang-format on
  CHECK(result_of("mixed", Right{{1, 2}, 10}) == 11);
  REFUSAL(result_of("mixed", Wrong{{1, 2}, 10})).says("member 'one'");
  CHECK(result_of("halves", buffer_of(Bits{0x4000}), Bits{0x3C00}) == 103);
}

TEST_CASE("pairs of halves are elements and arguments") {
  const auto pair = buffer_of(__half2(1, 2));
  CHECK(float(pair.download()[0].y) == 2);
  CHECK(result_of("pairs", pair, __nv_bfloat162(10, 20)) == 22);
  REFUSAL(result_of("pairs", buffer_of(__nv_bfloat162(1, 2)), __nv_bfloat162(10, 20)))
      .says("argument 0");
  REFUSAL(result_of("pairs", pair, __half2(10, 20))).says("argument 1");
}

TEST_CASE("a number is converted for a narrow float, if it is in range") {
  const auto zero = buffer_of(__half(0));
  typed_module().variable<__half>("knob").set(0);
  CHECK(result_of("halves", zero, 3.0F) == 3);
  CHECK(result_of("halves", zero, -7) == -7);
  CHECK(result_of("halves", zero, 0.1) == float(__double2half(0.1)));
  REFUSAL(result_of("halves", zero, 1e5)).says("does not fit");
  CHECK(result_of("bytes", buffer_of(__nv_fp8_e4m3(1.5F)), 4096) == 4097.5);
  REFUSAL(result_of("bytes", buffer_of(__nv_fp8_e5m2(1.5F)), 1)).says("argument 0");
}

TEST_CASE("a vector takes only its own kind of lanes") {
  const auto kernel = typed_module().kernel("vectors");
  const auto one = cukiln::threads(1);
  const auto fours = buffer_of(float4{});
  kernel(one, float2{}, fours);
  kernel(one, std::complex<float>(), buffer_of(std::array<float, 4>{}));
  REFUSAL(kernel(one, int2{}, fours)).says("argument 0").says("member 'x'");
  REFUSAL(kernel(one, float2{}, buffer_of(double2{}))).says("argument 1");
  REFUSAL(kernel(one, float2{}, buffer_of(std::complex<double>()))).says("argument 1");
}
#else
TEST_CASE("CUDA's types") {
  test::skip("there are no CUDA headers for the host");
}
#endif
