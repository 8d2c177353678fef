// The arithmetic of sm_100. For an older GPU, NVIDIA's headers compute the same in software.
#include <bit>
#include <cmath>
#include <random>

#include "support/command.hpp"
#include "support/kernels.hpp"

namespace {

std::vector<float> edge_floats() {
  std::vector<float> values{INFINITY,  -INFINITY,   NAN,       -0.0F,
                            0x1p-127F, 0x1.8p-127F, 0x1p-140F, 0x1.2p127F};
  for (int i = -2048; i < 2048; ++i) values.push_back(static_cast<float>(i) / 64);
  std::mt19937 random(1);
  while (values.size() < 8192)
    values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(random())));
  return values;
}

/// `statements` set `out[0]` to `out[7]` from the floats a and b.
std::vector<unsigned> results_on(const std::string& architecture, const std::string& statements,
                                 const std::string& instruction = "") {
  const cukiln::Engine engine({.device = "emulator:" + architecture});
  const cukiln::Source source{"k.cu", R"(#include <cuda_fp4.h>
#include <cuda_fp6.h>
template <class T> __device__ unsigned bits(T pair) { return pair.x | pair.y << 16; }
__global__ void k(const float* in, unsigned* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float a = in[i], b = in[8191 - i];
  const float2 both{a, b};
  out += 8 * i;)" + statements + "}"};
  CHECK(test::has(engine.compile(source).ptx()[0], instruction));
  const auto out = engine.zeros<unsigned>(std::size_t{8} * 8192);
  engine.kernel(source, "k")({.grid = 32, .block = 256}, engine.upload(edge_floats()), out);
  return out.download();
}

}  // namespace

TEST_CASE("conversions to and from FP4, FP6 and scales") {
  if (std::stod(test::toolkit_ptx_version()) < 8.7) test::skip("sm_100 needs CUDA 12.8");
  const std::string conversions = R"(
    out[0] = __nv_cvt_float2_to_fp4x2(both, __NV_E2M1, cudaRoundNearest);
    out[1] = __nv_cvt_float2_to_fp6x2(both, __NV_E2M3, cudaRoundNearest);
    out[2] = __nv_cvt_float2_to_fp6x2(both, __NV_E3M2, cudaRoundNearest);
    out[3] = bits(__nv_cvt_fp4x2_to_halfraw2(i, __NV_E2M1));
    out[4] = bits(__nv_cvt_fp6x2_to_halfraw2(i * 37 & 0x3F3F, __NV_E2M3)) ^ 3 * bits(__nv_cvt_fp6x2_to_halfraw2(i * 37 & 0x3F3F, __NV_E3M2));
    out[5] = __nv_cvt_float2_to_e8m0x2(both, __NV_SATFINITE, cudaRoundPosInf) | __nv_cvt_float2_to_e8m0x2(both, __NV_NOSAT, cudaRoundPosInf) << 16;
    out[6] = __nv_cvt_float2_to_e8m0x2(both, __NV_SATFINITE, cudaRoundZero) | __nv_cvt_float2_to_e8m0x2(both, __NV_NOSAT, cudaRoundZero) << 16;
    out[7] = bits(__nv_cvt_e8m0x2_to_bf162raw(i * 37));)";
  const auto native = results_on("sm_100", conversions, "e2m1x2");
  const auto in_software = results_on("sm_90", conversions);
  const auto wrong = std::mismatch(native.begin(), native.end(), in_software.begin()).first;
  CHECK(wrong - native.begin() == native.size());
}

TEST_CASE("arithmetic on pairs of floats") {
  if (std::stod(test::toolkit_ptx_version()) < 8.7) test::skip("sm_100 needs CUDA 12.8");
  const auto paired = results_on("sm_100", R"(const float2 swapped{b, a}, fixed{0.1f, -3};
    ((float2*)out)[0] = __fadd2_rd(both, fixed), ((float2*)out)[1] = __fmul2_rz(both, swapped);
    ((float2*)out)[2] = __ffma2_rn(both, fixed, swapped), ((float2*)out)[3] = __ffma2_ru(fixed, swapped, both);)",
                                 "f32x2");
  const auto single = results_on("sm_90", R"(
    ((float4*)out)[0] = {__fadd_rd(a, 0.1f), __fadd_rd(b, -3), __fmul_rz(a, b), __fmul_rz(b, a)};
    ((float4*)out)[1] = {__fmaf_rn(a, 0.1f, b), __fmaf_rn(b, -3, a), __fmaf_ru(0.1f, b, a), __fmaf_ru(-3, a, b)};)");
  CHECK((paired == single));
}
