#include "types/narrow_float.hpp"

#include "support/support.hpp"

#ifdef HAVE_CUDA_HEADERS
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <random>

TEST_CASE("property: narrow floats round as CUDA's own conversions do") {
  using cukiln::detail::NarrowFloat;
  std::mt19937 random(4);
  for (int round = 0; round < 200'000; ++round) {
    const double value =
        std::ldexp(static_cast<int>(random() % 16385) - 8192, static_cast<int>(random() % 60) - 45);
    const auto bits = [value](const char* format) {
      return NarrowFloat::named(format)->encode(value);
    };
    const bool is_right = bits("f16") == __half_raw(__double2half(value)).x &&
                          bits("bf16") == __nv_bfloat16_raw(__double2bfloat16(value)).x &&
                          bits("e5m2") == __nv_cvt_double_to_fp8(value, __NV_NOSAT, __NV_E5M2) &&
                          bits("e4m3") == __nv_cvt_double_to_fp8(value, __NV_NOSAT, __NV_E4M3);
    if (!is_right) FAIL(value);
  }
  for (unsigned bits = 0; bits < 256; ++bits) {
    const double expected = __half2float(__nv_cvt_fp8_to_halfraw(bits, __NV_E4M3));
    const double value = NarrowFloat::named("e4m3")->decode(bits);
    CHECK((value == expected || (std::isnan(value) && std::isnan(expected))));
  }
}
#else
TEST_CASE("narrow floats") {
  test::skip("there are no CUDA headers to compare with");
}
#endif
