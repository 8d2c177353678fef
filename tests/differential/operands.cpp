#include "differential/operands.hpp"

#include <cmath>
#include <map>
#include <random>

namespace test::differential {
namespace {

using Bits = std::uint64_t;
// The standard fixes this engine's numbers, and not those of its distributions.
using Random = std::mt19937_64;

Bits ones(int count) {
  return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1;
}

struct Layout {
  int bits;
  int fraction_bits = 0;  ///< 0 for an integer.
  bool is_pair = false;

  int bias() const { return static_cast<int>(ones(bits - fraction_bits - 2)); }
  /// 2^`exponent`, or the nearest power that is a normal number.
  Bits power(int exponent) const {
    return static_cast<Bits>(std::clamp(exponent + bias(), 1, 2 * bias())) << fraction_bits;
  }
  Bits infinity() const { return ones(bits - 1) - ones(fraction_bits); }
  Bits sign() const { return Bits{1} << (bits - 1); }
};

Layout layout_of(Kind kind) {
  switch (kind) {
    case Kind::b8:  // In a 16-bit register, whose upper half must not matter.
    case Kind::b16: return {16};
    case Kind::b32: return {32};
    case Kind::b64: return {64};
    case Kind::b16x2: return {16, 0, true};
    case Kind::f16: return {16, 10};
    case Kind::bf16: return {16, 7};
    case Kind::f16x2: return {16, 10, true};
    case Kind::bf16x2: return {16, 7, true};
    case Kind::f32: return {32, 23};
    case Kind::f64: return {64, 52};
    default: return {1};
  }
}

Values integer_edges(Layout layout) {
  Values edges{0, 1, 2, 3, 7, 8, 15, 16, 17, 24, 31, 32, 33, 63, 64, 65, 0x5555'5555'5555'5555};
  for (const int bits : {7, 8, 15, 16, 23, 24, 31, 32, 63}) {
    edges.insert(edges.end(), {ones(bits), ones(bits) + 1});
  }
  edges.insert(edges.end(),
               {~Bits{0}, ~Bits{1}, ~ones(7), ~ones(15), ~ones(31), layout.sign() + 1});
  return edges;
}

Values float_edges(Layout layout) {
  const auto half = Bits{1} << (layout.fraction_bits - 1);
  const auto least = layout.power(-layout.bias());
  const auto one = layout.power(0);
  Values edges{0,
               1,
               least - 1,
               least,
               least + 1,
               layout.power(-126) - 1,
               layout.power(-1),
               one - 2,
               one - 1,
               one,
               one + 1,
               one + half,
               layout.power(1) + half / 2,
               layout.power(-layout.fraction_bits - 1),
               layout.power(16) - 1,
               layout.power(31),
               layout.power(32),
               layout.power(63),
               layout.power(64),
               layout.infinity() - 1,
               layout.infinity(),
               layout.infinity() + 5,
               layout.infinity() + half + 3,
               ones(layout.bits - 1)};
  for (const auto edge : Values(edges)) edges.push_back(edge | layout.sign());
  return edges;
}

Bits random_integer(Layout layout, Random& random) {
  const Bits choice = random();
  const Bits bits = random() & ones(layout.bits);
  const Bits shortened = bits >> (choice >> 8) % layout.bits;
  const std::array choices{bits, bits, shortened, -shortened, bits % 70};
  return choices[choice % choices.size()];
}

Bits random_float(Layout layout, Random& random) {
  const Bits choice = random();
  const Bits bits = random();
  const auto spread = static_cast<int>(choice >> 16 & 0xFFFF);
  // Near 1, among the integers, and where f16, f32 and their products underflow.
  const std::array exponents{spread % 7 - 3,    spread % 7 - 3,
                             spread % 66,       spread % 14 - 26,
                             spread % 28 - 151, spread % 5 - layout.bias() / 2 - 2};
  if (choice % 8 >= exponents.size()) return bits;
  // A short fraction makes ties.
  const auto dropped =
      (choice & 8) != 0 ? static_cast<int>(choice >> 32 & 63) % layout.fraction_bits : 0;
  return (bits & layout.sign()) | layout.power(exponents[choice % 8]) |
         (bits & ones(layout.fraction_bits) & ~ones(dropped));
}

Values draw_operands(Layout layout, std::size_t position) {
  const bool is_float = layout.fraction_bits > 0;
  const auto edges = is_float ? float_edges(layout) : integer_edges(layout);
  const auto count = edges.size();
  Random random(position + 1);
  Values values;
  for (std::size_t i = 0; i < thread_count; ++i) {
    const auto draw = [&](std::size_t edge) {
      return ones(layout.bits) & (layout.bits == 1    ? random()
                                  : i < count * count ? edges[edge % count]
                                  : is_float          ? random_float(layout, random)
                                                      : random_integer(layout, random));
    };
    values.push_back(draw(position == 0 ? i : position == 1 ? i / count : random()));
    if (layout.is_pair) values.back() |= draw(random()) << 16;
  }
  return values;
}

}  // namespace

const Values& operands(Kind kind, std::size_t position) {
  static std::map<std::pair<Kind, std::size_t>, Values> drawn;
  auto& values = drawn[{kind, position}];
  if (values.empty()) values = draw_operands(layout_of(kind), position);
  return values;
}

double number_in(Kind kind, Bits bits) {
  const auto layout = layout_of(kind);
  const auto magnitude = bits & ones(layout.bits - 1);
  const auto exponent = static_cast<int>(magnitude >> layout.fraction_bits);
  const auto digits = (magnitude & ones(layout.fraction_bits)) |
                      (exponent > 0 ? Bits{1} << layout.fraction_bits : 0);
  const double value =
      magnitude > layout.infinity() ? NAN
      : magnitude == layout.infinity()
          ? INFINITY
          : std::ldexp(static_cast<double>(digits),
                       std::max(exponent, 1) - layout.bias() - layout.fraction_bits);
  return (bits & layout.sign()) != 0 ? -value : value;
}

}  // namespace test::differential
