// What a header adds to the compile of a trivial kernel, as a ratio to the same compile without it.
#include <array>
#include <cstdio>
#include <cukiln/cukiln.hpp>
#include <string>
#include <vector>

#include "measure.hpp"

namespace {

using bench::median;

constexpr int rounds = 41;

struct Case {
  const char* name;
  const char* includes;
  const char* value;  ///< It uses the header, and adds no instruction to the kernel.
};

constexpr auto cases = std::to_array<Case>({
    {"nothing", "", "1"},
    {"INFINITY and uint, unasked", "", "uint(INFINITY > 0)"},
    {"<cstdint>", "#include <cstdint>", "std::uint32_t(1)"},
    {"<cmath>", "#include <cmath>", "std::fabs(1.f)"},
    {"<cstdio>", "#include <cstdio>", "sizeof(std::printf(\"\")) / 4"},
    {"<math.h>", "#include <math.h>", "(M_PI > 0)"},
    {"nine C headers",
     "#include <assert.h>\n#include <float.h>\n#include <limits.h>\n#include <math.h>\n"
     "#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
     "#include <string.h>",
     "uint8_t(FLT_MAX > INT_MAX)"},
    {"<cuda.h> and <cuda_runtime.h>", "#include <cuda.h>\n#include <cuda_runtime.h>", "1"},
    {"<type_traits>", "#include <type_traits>", "std::is_signed_v<int>"},
    {"<limits>", "#include <limits>", "std::numeric_limits<bool>::max()"},
    {"<algorithm>", "#include <algorithm>", "std::min(1, 2)"},
    {"<tuple>, which is libcu++'s", "#include <tuple>", "std::get<0>(std::make_tuple(1))"},
    {"libcu++'s <cuda/std/cstdint>", "#include <cuda/std/cstdint>", "cuda::std::uint32_t(1)"},
    {"libcu++'s <cuda/std/cmath>", "#include <cuda/std/cmath>", "cuda::std::fabs(1.f)"},
});

/// Each source is new from its first line on, so that no cache or precompiled header can answer.
double compile_time(const cukiln::Compiler& compiler, const Case& entry) {
  static int serial = 0;
  const auto text = "// " + std::to_string(++serial) + "\n" + entry.includes +
                    "\n__global__ void k(float* o) { o[threadIdx.x] = " + entry.value + "; }";
  return bench::milliseconds([&] { compiler.compile({"k.cu", text}, "sm_90"); });
}

}  // namespace

int main() try {
  const cukiln::Compiler compiler({.cache = {.enabled = false}});
  std::printf("%-32s %10s %8s %7s\n", "", "without ms", "with ms", "ratio");
  for (const auto& entry : cases) {
    std::vector<double> without;
    std::vector<double> with;
    std::vector<double> ratios;
    const int count = compile_time(compiler, entry) > 100 ? 5 : rounds;
    for (int round = 0; round < count; ++round) {
      if (round % 2 == 0) without.push_back(compile_time(compiler, cases[0]));
      with.push_back(compile_time(compiler, entry));
      if (round % 2 == 1) without.push_back(compile_time(compiler, cases[0]));
      ratios.push_back(with.back() / without.back());
    }
    std::printf("%-32s %10.1f %8.1f %7.2f\n", entry.name, median(without), median(with),
                median(ratios));
  }
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
