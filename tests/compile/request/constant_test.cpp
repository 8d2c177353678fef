#include <fmt/core.h>

#include <bit>
#include <climits>
#include <cmath>
#include <cstdint>
#include <random>

#include "support/support.hpp"

namespace shapes {
template <class T, int size>
struct Vector {};
enum class Mode : short { fast = -2 };
}  // namespace shapes

namespace {

struct Particle {};

constexpr auto same_type =
    "template <class X, class Y> constexpr bool same = false;\n"
    "template <class X> constexpr bool same<X, X> = true;\n";

/// A source that compiles only if each constant has the type and the bits of its host value.
struct Assertions {
  std::string text = same_type;
  cukiln::Options options;

  template <class T>
  void add(T value, const char* type) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    const auto name = fmt::format("C{}", options.defines.size());
    options.defines.push_back({name, value});
    text += fmt::format(
        "static_assert(same<decltype(+{0}), {1}> && __builtin_bit_cast({2}, {0}) == {3}u);\n", name,
        type, sizeof(T) == 4 ? "unsigned" : "size_t", std::bit_cast<Bits>(value));
  }
};

}  // namespace

TEST_CASE("a number reaches the compiler with its type and every bit") {
  Assertions all;
  for (const float value : {0.0F, -0.0F, 0.1F, 1.0F, 1e10F, 16777216.0F, 7.038531e-26F, 1e-45F,
                            3.4028235e38F, -INFINITY, NAN})
    all.add(value, "float");
  for (const double value : {-0.0, 0.1, 1e23, 5e-324, 1.7976931348623157e308, HUGE_VAL})
    all.add(value, "double");
  std::mt19937_64 random(7);
  for (int i = 0; i < 150; ++i) {
    const auto single = std::bit_cast<float>(static_cast<std::uint32_t>(random()));
    const auto wide = std::bit_cast<double>(random());
    if (!std::isnan(single)) all.add(single, "float");
    if (!std::isnan(wide)) all.add(wide, "double");
  }
  for (const int value : {0, -1, INT_MIN, INT_MAX}) all.add(value, "int");
  for (const long value : {1L, long{INT_MIN}, LONG_MIN}) all.add(value, "long");
  for (const long long value : {-5LL, LLONG_MIN, LLONG_MAX}) all.add(value, "long long");
  all.add(UINT_MAX, "unsigned");
  all.add(2UL, "unsigned long");
  all.add(ULLONG_MAX, "unsigned long long");
  CHECK(test::compile({"k.cu", all.text}, all.options).warnings().empty());
}

TEST_CASE("integers and bools serve in #if, and a sign stays with its number") {
  const cukiln::Source source{"k.cu", R"(
#if !(ON && !OFF && SIZE == 8 && SMALL == 200 && 1-NEGATIVE == 4)
#error
#endif
static_assert(2*NEGATIVE == -6);)"};
  CHECK_NOTHROW(test::compile(source, {.defines = {{"ON", true},
                                                   {"OFF", false},
                                                   {"SIZE", sizeof(double)},
                                                   {"SMALL", std::uint8_t{200}},
                                                   {"NEGATIVE", -3}}}));
}

TEST_CASE("types and enumerators go by their names") {
  using cukiln::type;
  const cukiln::Source source{"k.cu", same_type + std::string(R"(
struct Particle {};
namespace shapes { template <class T, int size> struct Vector {}; enum class Mode : short { fast = -2 }; }
static_assert(same<A, unsigned long> && same<B, const shapes::Vector<short, 3>*> && same<C, Particle>);
template <class T, shapes::Mode mode, bool flag, int size> __global__ void k(T*) {
  static_assert(mode == shapes::Mode::fast && flag && size == -4);
})")};
  const auto name = cukiln::instance("k", {type<std::int8_t>(), shapes::Mode::fast, true, -4});
  const auto image =
      test::compile(source, {.kernels = {name},
                             .defines = {{"A", type<std::uint64_t>()},
                                         {"B", type<const shapes::Vector<short, 3>*>()},
                                         {"C", type<Particle>()}}});
  CHECK(image.kernels().at(0).parameters.at(0).type_name == "signed char*");
  REFUSAL(test::compile(source, {.defines = {{"A", 1}}})).is("compile-error");
}

TEST_CASE("a named target has no device to tell of") {
  REFUSAL(test::compile({"k.cu", "\n__device__ int n = CUKILN_MULTIPROCESSORS;"}))
      .at("k.cu", 2)
      .says("compile with an Engine");
  const auto warnings = test::compile({"k.cu", "\n#if CUKILN_L2_BYTES > 1\n#endif"}).warnings();
  REQUIRE(warnings.size() == 1);
  test::Refusal{warnings[0]}.at("k.cu", 2).says("counts as 0");
  CHECK(test::compile({"k.cu", "#ifndef CUKILN_L2_BYTES\n#endif"}).warnings().empty());
  CHECK(test::compile({"k.cu", "#if CUKILN_L2_BYTES != 5\n#error\n#endif"},
                      {.defines = {{"CUKILN_L2_BYTES", 5}}})
            .warnings()
            .empty());
}
