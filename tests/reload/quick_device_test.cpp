// The quick tier, and cancelling an edit.
#include <atomic>

#include "support/command.hpp"
#include "support/live.hpp"
#include "support/numbers.hpp"

namespace {

/// The optimizer takes seconds to unroll this, and a quick build leaves the loops.
std::string slow_kernel(int value, const std::string& head = "") {
  return fmt::format(R"({}
__device__ int launches;
__global__ void k(int* out) {{ *out = {} + 100 * launches++; }}
__global__ void multiply(const unsigned* a, unsigned* product) {{
  constexpr int n = 36;
  a += threadIdx.x;
  unsigned sum[2 * n] = {{}};
#pragma unroll
  for (int i = 0; i < n; ++i) {{
    unsigned long long carry = 0;
#pragma unroll
    for (int j = 0; j < n; ++j) {{
      carry += 1ull * a[i] * a[n + j] + sum[i + j];
      sum[i + j] = carry;
      carry >>= 32;
    }}
    sum[i + n] = carry;
  }}
#pragma unroll
  for (int i = 0; i < 2 * n; ++i) product[i] = sum[i];
}})",
                     head, value);
}

}  // namespace

TEST_CASE("a cancelled edit is withdrawn") {
  test::Live live({.workers = {.count = 1, .timeout_seconds = 0}});
  const auto module = live.open(
      test::kernel_storing("N", "#include <n.h>"),
      {.include_dirs = {
           std::filesystem::path(live.files.write("n.h", "#define N 1\n")).parent_path()}});
  const auto kernel = module.kernel("k");
  const auto endless = module.reload(test::macro_bomb());
  CHECK((!endless.done(0.3) && endless.cancel()));
  REFUSAL(endless.get()).is("cancelled");
  live.save("n.h", "#define N 2\n");
  CHECK(live.run_next(kernel) == 2);

  const auto taken = module.reload(test::kernel_storing("3"));
  CHECK((taken.get().image && !taken.cancel() && live.run(kernel) == 3));
}

TEST_CASE(
    "a slow edit runs from a quick build, and then from the full one, which alone is cached") {
  if (std::stod(test::toolkit_ptx_version()) < 8.8) test::skip("quick builds need CUDA 12.9");
  const test::Scratch scratch;
  const cukiln::CacheOptions cache{.directory = scratch.path("cache")};
  test::Live live({.cache = cache, .workers = {.count = 2}, .reload = {.quick = true}});
  const auto module = live.open(slow_kernel(1));
  const auto kernel = module.kernel("k");
  const auto full_size = module.image().ptx().at(0).size();
  CHECK(live.run(kernel) == 1);

  live.save("k.cu", slow_kernel(2));
  const auto quick = live.next();
  CHECK((quick.quick && quick.image->ptx().at(0).size() < full_size / 4));
  CHECK(live.run(kernel) == 102);
  const auto full = live.next();
  CHECK(!full.quick);
  CHECK(full.image->ptx().at(0).size() > full_size / 2);
  CHECK(live.run(kernel) == 202);
  CHECK(module.image().ptx() == full.image->ptx());
  CHECK(cukiln::cache_info(cache).entries == 2);

  // An edit that is undone before its full build ends must not leave its quick one running.
  live.save("k.cu", slow_kernel(3));
  CHECK(live.next().quick);
  live.save("k.cu", slow_kernel(2));
  CHECK(test::eventually([&] { return module.image().ptx() == full.image->ptx(); }));
  CHECK(live.run(kernel) == 302);
  while (live.unheard() > 0) live.next();

  // The optimizer decides which variables there are, so it has the first word on a new one.
  const auto outcome = module.reload(slow_kernel(4, "__device__ int more;")).get();
  CHECK((outcome.image && !live.next().quick));
}
