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

TEST_CASE("arithmetic that mixes 16-bit floats with f32") {
  if (std::stod(test::toolkit_ptx_version()) < 8.7) test::skip("sm_100 needs CUDA 12.8");
  const std::string halves = R"(unsigned short h, g; float* sums = (float*)out;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(a)); asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(g) : "f"(a));)";
  const auto mixed = results_on("sm_100", halves + R"(
    asm("add.f32.f16 %0, %1, %2;" : "=f"(sums[0]) : "h"(h), "f"(b));
    asm("add.rp.f32.bf16 %0, %1, %2;" : "=f"(sums[1]) : "h"(g), "f"(b));
    asm("sub.rz.f32.f16 %0, %1, %2;" : "=f"(sums[2]) : "h"(h), "f"(b));
    asm("sub.sat.f32.bf16 %0, %1, %2;" : "=f"(sums[3]) : "h"(g), "f"(b));
    asm("fma.rm.f32.f16 %0, %1, %2, %3;" : "=f"(sums[4]) : "h"(h), "h"(g), "f"(b));
    asm("fma.rn.f32.bf16 %0, %1, %2, %3;" : "=f"(sums[5]) : "h"(g), "h"(h), "f"(b));)");
  const auto widened = results_on("sm_90", halves + R"(
    const float x = __half2float(__ushort_as_half(h)), y = __uint_as_float(g << 16);
    sums[0] = __fadd_rn(x, b), sums[1] = __fadd_ru(y, b), sums[2] = __fsub_rz(x, b), sums[3] = __saturatef(__fsub_rn(y, b));
    sums[4] = __fmaf_rd(x, __half2float(__ushort_as_half(g)), b), sums[5] = __fmaf_rn(y, __uint_as_float(h << 16), b);)");
  CHECK((mixed == widened));
}

TEST_CASE("the least and the greatest of three floats, and of a warp's") {
  if (std::stod(test::toolkit_ptx_version()) < 8.8) test::skip("these need CUDA 12.9");
  const std::string third = "const float c = in[i * 7 % 8192]; float* found = (float*)out;";
  const auto native = results_on("sm_100", third + R"(
    asm("min.abs.f32 %0, %1, %2, %3;" : "=f"(found[0]) : "f"(a), "f"(b), "f"(c));
    asm("max.NaN.abs.f32 %0, %1, %2, %3;" : "=f"(found[1]) : "f"(a), "f"(b), "f"(c));
    asm("max.f32 %0, %1, %2, %3;" : "=f"(found[2]) : "f"(a), "f"(b), "f"(c));
    asm volatile("redux.sync.min.f32 %0, %1, -1;" : "=f"(found[3]) : "f"(a));
    asm volatile("redux.sync.max.NaN.f32 %0, %1, -1;" : "=f"(found[4]) : "f"(a));
    asm volatile("redux.sync.max.abs.f32 %0, %1, -1;" : "=f"(found[5]) : "f"(a));
    asm volatile("redux.sync.min.abs.NaN.f32 %0, %1, -1;" : "=f"(found[6]) : "f"(a));
    asm volatile("redux.sync.max.f32 %0, %1, %2;" : "=f"(found[7]) : "f"(a), "r"(1 << i % 32));)");
  const auto by_pairs = results_on("sm_90", third + R"(
    const auto most = [](float x, float y) { asm("max.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(y)); return x; };
    const auto least = [](float x, float y) { asm("min.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(y)); return x; };
    found[0] = fminf(fminf(fabsf(a), fabsf(b)), fabsf(c)), found[1] = most(most(fabsf(a), fabsf(b)), fabsf(c));
    found[2] = fmaxf(fmaxf(a, b), c), found[7] = most(a, a);
    float w[4] = {a, a, fabsf(a), fabsf(a)};
    for (int lane = 0; lane < 32; ++lane) {
      const float v = in[i / 32 * 32 + lane];
      w[0] = fminf(w[0], v), w[1] = most(w[1], v), w[2] = fmaxf(w[2], fabsf(v)), w[3] = least(w[3], fabsf(v));
    }
    for (int j = 0; j < 4; ++j) found[3 + j] = w[j];)");
  CHECK((native == by_pairs));
}
