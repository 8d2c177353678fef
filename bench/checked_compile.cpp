// The time to compile a kernel that calls all of cuRAND with checks, as a ratio to that without.
#include <cstdio>
#include <cukiln/cukiln.hpp>

#include "measure.hpp"
#include "support/curand_sources.hpp"

int main() try {
  const cukiln::Compiler compiler({.cache = {.enabled = false}});
  const cukiln::Source source{"all.cu", test::curand_api_source(true)};
  const auto seconds = [&](bool checked) {
    return bench::milliseconds([&] { compiler.compile(source, "sm_90", {.checked = checked}); }) /
           1000;
  };
  const double plain = seconds(false);
  const double checked = seconds(true);
  std::printf("plain %.1f s, checked %.1f s: %.2fx\n", plain, checked, checked / plain);
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
