#include <cukiln/kernels.hpp>

#include "support/graph.hpp"
#include "support/kernels.hpp"

namespace {

const cukiln::Source triples{"triples.cu", R"(
__global__ void fill(unsigned* x, size_t n) {
  if (const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < n) x[i] = unsigned(i) * 3;
}
// x[i] must be the sum of 3k for k below i.
__global__ void count_wrong(const unsigned* x, size_t n, unsigned long long* wrong) {
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n && x[i] != unsigned(i * (i - 1) / 2 * 3)) atomicAdd(wrong, 1);
})"};

}  // namespace

TEST_CASE("sums, scans and fills take more than 2^32 elements") {
  const auto engine = test::gpu();
  const std::size_t count =
      (std::size_t{1} << (engine.device().memory_bytes >> 35 > 0 ? 32 : 31)) + 12'345;
  if (engine.device().memory_bytes < 5 * count) test::skip("the GPU has too little memory");
  const auto module = engine.module(triples);
  const auto memory = engine.allocate<unsigned>(count + 1);
  const auto wrong = engine.zeros<unsigned long long>(1);
  for (const std::size_t start : {0, 1}) {
    const auto x = memory.subview(start, count);
    module.kernel("fill")(cukiln::threads(count), x, count);
    CHECK(cukiln::Sum<unsigned>(engine)(x) == static_cast<unsigned>(count * (count - 1) / 2 * 3));
    cukiln::Scan<unsigned>(engine).exclusive(x, x);
    module.kernel("count_wrong")(cukiln::threads(count), x, count, wrong);
    CHECK(wrong.download()[0] == 0);
  }
  const cukiln::Random<float> random(engine);
  const auto floats = memory.as<float>();
  const auto last = engine.allocate<float>(9);
  random.uniform(floats);
  random.uniform(last, {.offset = count + 1 - 9});
  CHECK(floats.subview(count + 1 - 9, 9).download() == last.download());
}

TEST_CASE("a long scan of floats repeats exactly") {
  const auto engine = test::gpu();
  const auto input = engine.allocate<float>(1 << 25);
  const auto output = engine.allocate<float>(1 << 25);
  cukiln::Random<float>(engine).normal(input, 0.1F, 100);
  const cukiln::Scan<float> scan(engine);
  const cukiln::Sum<float> sum(engine);
  const cukiln::Sum<std::uint64_t> checksum(engine);
  const auto results = test::tabulate(50, [&](int) {
    scan.inclusive(input, output);
    return std::pair(sum(input), checksum(output.as<std::uint64_t>()));
  });
  CHECK(std::count(results.begin(), results.end(), results[0]) == 50);
}

TEST_CASE("a graph replays a sum and a scan") {
  const auto engine = test::gpu();
  REQUIRE(test::call_driver("cuCtxSetCurrent", engine.context()) == 0);
  const cukiln::Sum<int> sum(engine);
  const cukiln::Scan<int> scan(engine);
  const auto stream = engine.stream();
  const auto input = engine.zeros<int>(100'000);
  const auto output = engine.zeros<int>(100'001);
  const auto queue = [&] {
    scan.exclusive(input, output.subview(0, 100'000), stream);
    sum(input, output.subview(100'000, 1), stream);
  };
  queue();  // The first call in a stream allocates.
  test::Capture capture(stream.handle());
  queue();
  capture.end();
  for (const int value : {2, 3}) {
    queue();
    input.upload(std::vector(100'000, value));
    REQUIRE(test::call_driver("cuGraphLaunch", capture.executable, stream.handle()) == 0);
    CHECK(output.download() == test::tabulate(100'001, [value](int i) { return value * i; }));
  }
  CHECK(test::call_driver("cuGraphExecDestroy", capture.executable) == 0);
}
