// The time to compile large kernels with checks, as a ratio to that without.
#include <cstdio>
#include <cukiln/cukiln.hpp>

#include "measure.hpp"
#include "support/curand_sources.hpp"

namespace {

void compare(const char* name, const std::string& text) {
  const cukiln::Compiler compiler({.cache = {.enabled = false}});
  const auto seconds = [&](bool checked) {
    return bench::milliseconds([&] {
             compiler.compile({"k.cu", text}, "sm_90", {.checked = checked});
           }) /
           1000;
  };
  const double plain = seconds(false);
  const double checked = seconds(true);
  std::printf("%-14s plain %.1f s, checked %.1f s: %.2fx\n", name, plain, checked, checked / plain);
}

}  // namespace

int main() try {
  compare("2,000 stores", R"(__global__ void k(int* x) {
#pragma unroll
  for (int i = 0; i < 2000; ++i) x[i] = i;
})");
  compare("all of cuRAND", test::curand_api_source(true));
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
