#include <boost/multiprecision/cpp_int.hpp>
#include <cukiln/kernels.hpp>
#include <random>

#include "support/support.hpp"

namespace {

using Limbs = std::vector<std::uint32_t>;

/// Random numbers, and ones whose long runs of all-ones and zero limbs make carries travel far.
Limbs factors(int limbs, int count, unsigned seed) {
  std::mt19937 random(seed);
  Limbs all;
  for (int number = 0; number < count; ++number) {
    const auto kind = number < 2 ? number * seed % 2 : random() % 5;
    for (int limb = 0; limb < limbs; ++limb) {
      const std::uint32_t rare = random() % 16 == 0 ? random() % 3 : 0;
      all.push_back(kind == 0 ? ~0U : kind == 1 ? rare : kind == 2 ? ~rare : random());
    }
  }
  return all;
}

Limbs products_by_boost(const Limbs& a, const Limbs& b, int limbs) {
  Limbs products;
  for (std::size_t at = 0; at < a.size(); at += limbs) {
    boost::multiprecision::cpp_int x;
    boost::multiprecision::cpp_int y;
    import_bits(x, &a[at], &a[at] + limbs, 32, false);
    import_bits(y, &b[at], &b[at] + limbs, 32, false);
    x *= y;
    export_bits(x, std::back_inserter(products), 32, false);
    products.resize(2 * (at + limbs));
  }
  return products;
}

}  // namespace

TEST_CASE("products equal Boost's, at widths of every kind") {
  const auto engine = test::device();
  std::vector widths{64, 96, 256, 576, 1024, 2080, 4096, 8192};
  if (!engine.device().emulated)
    widths.insert(widths.end(), {128, 160, 512, 544, 1056, 2048, 3072, 4128, 8160});
  for (const int bits : widths) {
    const cukiln::Multiplier multiply(engine, bits);
    const int limbs = bits / 32;
    for (const int start : {0, 1}) {
      INFO(bits, " bits from limb ", start);
      const int count = !engine.device().emulated ? 1001 : bits <= 1024 ? 131 : 37;
      const auto a = factors(limbs, count, 1);
      const auto b = factors(limbs, count, 2 + start);
      const auto left = engine.allocate<std::uint32_t>(start + a.size());
      left.subview(start, a.size()).upload(a);
      const auto products = engine.allocate<std::uint32_t>(2 * a.size());
      multiply(left.subview(start, a.size()), engine.upload(b), products);
      CHECK(products.download() == products_by_boost(a, b, limbs));
    }
  }
}

TEST_CASE("a wrong width or length is refused, and no product is none") {
  const auto engine = test::device();
  for (const int bits : {32, 100, 8224, -64})
    REFUSAL(cukiln::Multiplier(engine, bits)).is("invalid-argument").says("multiple of 32");
  const cukiln::Multiplier multiply(engine, 64);
  const auto x = engine.zeros<std::uint32_t>(12);
  REFUSAL(multiply(x.subview(0, 3), x.subview(3, 3), x.subview(6, 6)))
      .says("2 n, 2 n and 4 n limbs");
  REFUSAL(multiply(x.subview(0, 4), x.subview(4, 4), x.subview(4, 8))).says("overlap");
  const auto none = engine.zeros<std::uint32_t>(0);
  CHECK_NOTHROW(multiply(none, none, none));
}
