#include <algorithm>
#include <cmath>
#include <cukiln/kernels.hpp>
#include <random>
#include <thread>

#include "support/kernels.hpp"

namespace {

/// Integers take any value, so their sums wrap. Floats are small whole numbers, whose sums are
/// exact.
template <class T>
std::vector<T> random_terms(std::size_t count) {
  std::vector<T> values(count);
  std::uint64_t state = count;
  for (T* value = values.data(); value != values.data() + count; ++value) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    *value = std::is_integral_v<T> ? static_cast<T>(state ^ state >> 29)
                                   : static_cast<T>(static_cast<int>(state >> 33) % 9 - 4);
  }
  return values;
}

/// With one element more than `values`, the first of which is 0.
template <class T>
std::vector<T> running_sums(const std::vector<T>& values) {
  using Exact = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;
  std::vector<T> sums(values.size() + 1);
  Exact total = 0;
  T* next = sums.data();
  for (const T* value = values.data(); value != values.data() + values.size(); ++value)
    *++next = static_cast<T>(total += static_cast<Exact>(*value));
  return sums;
}

}  // namespace

TEST_CASE_TEMPLATE("sums and scans are exact at any length and start", T, int, std::uint64_t, float,
                   double) {
  const auto engine = test::device();
  const cukiln::Sum<T> sum(engine);
  const cukiln::Scan<T> scan(engine);
  const std::size_t tile = 16384 / sizeof(T);
  // The last is long enough for the large tiles.
  const std::size_t longest = (8 * engine.device().multiprocessors + 1) * tile + 5;
  for (const std::size_t count : {std::size_t{0}, std::size_t{1}, std::size_t{33}, tile - 1, tile,
                                  2 * tile + 1, 33 * tile + 7, longest}) {
    const auto values = random_terms<T>(count);
    const auto sums = running_sums(values);
    for (const std::size_t start : {0, 1}) {
      if (count == longest && start != (std::is_integral_v<T> ? 0 : 1)) continue;
      INFO(count, " from ", start);
      const auto memory = engine.allocate<T>(start + count);
      const auto input = memory.subview(start, count);
      input.upload(values);
      CHECK(sum(input) == sums.back());

      const auto fenced = engine.zeros<T>(3 * start + count + 4);
      scan.inclusive(input, fenced.subview(3 * start, count));
      std::vector<T> expected(fenced.size());
      std::copy(sums.begin() + 1, sums.end(), expected.begin() + 3 * start);
      CHECK(fenced.download() == expected);
      if (count == longest && start == 1) continue;
      scan.exclusive(input, input);
      CHECK(input.download() == std::vector(sums.begin(), sums.end() - 1));
    }
  }
}

TEST_CASE("sums and scans of floats repeat exactly, at any address and from any thread") {
  const auto engine = test::device();
  const cukiln::Sum<float> sum(engine);
  const cukiln::Scan<float> scan(engine);
  std::mt19937 random(1);
  const auto values = test::tabulate(150'001, [&](int) {
    return std::ldexp(1.0F + random() % 999 / 999.0F, static_cast<int>(random() % 20));
  });
  const auto exact = running_sums(values);

  std::array<float, 4> totals{};
  std::array<std::vector<float>, 4> scans;
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int start = 0; start < 4; ++start) {
    threads.emplace_back([&, start] {
      const auto stream = start < 2 ? engine.stream() : engine.stream(nullptr);
      const auto memory = engine.allocate<float>(values.size() + start + 1);
      const auto input = memory.subview(start + 1, values.size());
      input.upload(values);
      sum(input, memory.subview(0, 1), stream);
      scan.inclusive(input, input, stream);
      totals[start] = memory.download()[0];
      scans[start] = input.download();
    });
  }
  for (auto& thread : threads) thread.join();
  CHECK(std::count(totals.begin(), totals.end(), totals[0]) == 4);
  CHECK(std::count(scans.begin(), scans.end(), scans[0]) == 4);
  CHECK(std::abs(totals[0] / exact.back() - 1) < 1e-6);
  CHECK(std::abs(scans[0].back() / exact.back() - 1) < 1e-6);
}

TEST_CASE("views that do not suit a sum or a scan are refused") {
  const auto engine = test::device();
  const auto x = engine.zeros<int>(10);
  REFUSAL(cukiln::Sum<int>(engine)(x, x)).is("invalid-argument").says("has 10 elements");
  const cukiln::Scan<int> scan(engine);
  REFUSAL(scan.inclusive(x, x.subview(0, 9))).says("has an output of 9");
  REFUSAL(scan.inclusive(x.subview(1, 9), x.subview(0, 9))).says("overlap");
}

TEST_CASE("a sum that a fault has cut short does not spoil the next") {
  const auto engine = test::emulator();
  const cukiln::Sum<int> sum(engine);
  const auto ones = engine.upload(std::vector(50'000, 1));
  REFUSAL(sum(engine.view(ones.data(), 100'000))).is("out-of-bounds");
  CHECK(sum(ones) == 50'000);
}
