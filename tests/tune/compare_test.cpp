#include "tune/compare.hpp"

#include <cmath>
#include <complex>
#include <cstring>

#include "support/support.hpp"
#include "types/host_layout.hpp"
#include "types/named_layouts.hpp"

namespace {

namespace compared {

using cukiln::detail::SharedLayout;

template <class T>
cukiln::detail::Bytes bytes_of(const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

template <class T>
SharedLayout layout() {
  return layout_of(cukiln::detail::host_type<T>);
}

SharedLayout layout(std::string_view name) {
  const cukiln::detail::LayoutPool pool;
  return pool.share(*layout_named(pool, name));
}

template <class T>
std::string difference(const std::vector<T>& expected, const std::vector<T>& actual,
                       const SharedLayout& element = layout<T>(),
                       std::optional<double> tolerance = {}) {
  const cukiln::detail::Expectation expectation(bytes_of(expected), {{0, element}}, tolerance);
  return expectation.difference(bytes_of(actual)).value_or(cukiln::detail::Mismatch{}).text;
}

struct Cell {
  float mass;
  char kind;
  int count;
};

}  // namespace compared
}  // namespace

TEST_CASE("integers must be equal, and floats close") {
  using compared::difference;
  using Floats = std::vector<float>;
  CHECK(difference<short>({1, 2, 3}, {1, -2, 4}) ==
        "number 1 is -2, not 2 (2 of 3 numbers differ)");
  CHECK(difference(Floats{1, 0, NAN, INFINITY}, {1.00005F, -1e-6F, -NAN, INFINITY}).empty());
  CHECK(difference(Floats{1, 2}, {1, 2.001F}) ==
        "number 1 is 2.001, not 2 (1 of 2 numbers differs)");
  CHECK(difference(Floats{1, 2}, {1, 2.001F}, compared::layout<float>(), 0.01).empty());
  for (const float wrong : {NAN, INFINITY, 2.0F})
    CHECK(!difference(Floats{1, 1, 1e30F}, {1, wrong, 1e30F}).empty());
  CHECK(!difference<double>({1}, {1.000001}).empty());
}

TEST_CASE("vectors and halves hold floats") {
  using compared::difference;
  using compared::layout;
  using Halves = std::vector<std::uint16_t>;
  const std::vector<float> near{1, 2.00001F};
  CHECK(difference<float>({1, 2}, near, layout("float2")).empty());
  CHECK(difference<float>({1, 2}, near, layout<std::complex<float>>()).empty());
  CHECK(difference<float>({1, 2}, near, layout("void")).starts_with("byte 4"));
  CHECK(difference(Halves{0x3C00, 0x7E00}, {0x3C01, 0x7FFF}, layout("__half")).empty());
  CHECK(difference(Halves{0x0001}, {0xC100}, layout("__half"))
            .starts_with("number 0 is -2.5, not 5.9604645e-08"));
  CHECK(difference(Halves{0x3F80}, {0x4000}, layout("__nv_bfloat16"))
            .starts_with("number 0 is 2, not 1"));
}

TEST_CASE("a struct is compared by its members, and not by its padding") {
  using compared::Cell;
  const std::vector<Cell> expected{{1, 'a', 100'000}, {2, 'b', 100'000}};
  auto actual = expected;
  actual[0].mass = 1.00001F;
  std::memset(&actual[0].kind + 1, 0xFF, 3);
  CHECK(compared::difference(expected, actual).empty());
  ++actual[1].count;
  CHECK(test::has(compared::difference(expected, actual), "is 100001, not 100000"));
}

TEST_CASE("parts of one buffer have their own types") {
  using compared::layout;
  const std::vector<float> expected{1, 1, 1, 1};
  const cukiln::detail::Expectation expectation(
      compared::bytes_of(expected), {{4, layout<float>()}, {8, layout<int>()}}, std::nullopt);
  CHECK(!expectation.difference(compared::bytes_of<float>({1.00001F, 1.00001F, 1, 1})));
  CHECK(expectation.difference(compared::bytes_of<float>({1, 1, 1, 1.00001F})));
}
