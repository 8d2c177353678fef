#include "differential/matrix_operands.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <random>

namespace test::differential {
namespace {

struct ElementFormat {
  int bits;
  int exponent_bits = 0;  // 0 for an integer.
};

ElementFormat format_named(std::string_view type) {
  static const std::map<std::string_view, ElementFormat> formats{
      {"f16", {16, 5}}, {"bf16", {16, 8}}, {"tf32", {32, 8}}, {"f32", {32, 8}}, {"f64", {64, 11}},
      {"e4m3", {8, 4}}, {"e5m2", {8, 5}},  {"s8", {8}},       {"u8", {8}},      {"s4", {4}},
      {"u4", {4}},      {"b1", {1}},       {"s32", {32}}};
  return formats.at(type);
}

std::uint64_t draw_float(std::mt19937_64& random, ElementFormat format, Role role,
                         std::size_t trial) {
  const int fraction_bits = format.bits - 1 - format.exponent_bits;
  const int top = (1 << format.exponent_bits) - 1;
  const int bias = top / 2;
  const auto around = [&](int middle, int reach) {
    return std::clamp(bias + middle - reach + static_cast<int>(random() % (2 * reach + 1)), 0,
                      top - 1);
  };
  const int factors = role == Role::sum ? 1 : 2;
  const bool is_narrow = format.exponent_bits <= 5;
  std::uint64_t fraction = random() >> (64 - fraction_bits);
  int exponent = around(0, 2);
  switch (trial % 8) {
    case 1: exponent = around(0, is_narrow ? 7 : 14); break;
    case 2: exponent = around(0, 0), fraction &= random() % 4 == 0 ? 1 : 0; break;
    case 3:
      exponent = around(
          is_narrow && trial % 16 == 3 ? -bias : -(bias + static_cast<int>(trial / 2)) / factors,
          3);
      if (role == Role::sum && random() % 2 == 0) exponent = 0, fraction = 0;
      if (trial == 27 && role != Role::sum)
        exponent = around(role == Role::a ? -bias : bias - 4, 2);
      break;
    case 4: exponent = around(bias / factors - 1, 2); break;
    case 5:
      if (random() % 40 != 0) break;
      exponent = random() % 3 == 0 ? 0 : top;
      fraction = random() % 3 == 0 ? fraction >> random() % fraction_bits : 0;
      break;
    case 6:
      if (random() % 8 != 0) exponent = 0, fraction = 0;
      break;
    case 7: return random() >> (64 - format.bits);
    default:;
  }
  // All products are then -0, and so is the sum.
  if (trial == 6) return role == Role::b ? 0 : std::uint64_t{1} << (format.bits - 1);
  return (random() % 2) << (format.bits - 1) |
         static_cast<std::uint64_t>(exponent) << fraction_bits | fraction;
}

/// Half of the sums are close to overflowing.
std::uint64_t draw_integer(std::mt19937_64& random, int bits, std::size_t trial) {
  if (bits < 32 || trial % 2 == 0) return random() >> (64 - bits);
  const std::uint64_t reach = std::uint64_t{16} << trial / 2;
  return 0x8000'0000 - reach + random() % (2 * reach);
}

}  // namespace

int bits_in(std::string_view type) {
  return format_named(type).bits;
}

Values matrix_registers(std::string_view type, Role role, std::size_t count) {
  const auto format = format_named(type);
  std::mt19937_64 random(static_cast<int>(role));
  Values registers(trial_count * count);
  for (std::size_t i = 0; i < registers.size(); ++i) {
    for (int at = 0; at < 32; at += format.bits) {
      registers[i] |= (format.exponent_bits > 0 ? draw_float(random, format, role, i / count)
                                                : draw_integer(random, format.bits, i / count))
                      << at;
    }
  }
  return registers;
}

Values sparse_metadata(std::string_view type, std::size_t count) {
  constexpr std::array<std::uint64_t, 6> pairs{0b0100, 0b1110, 0b1000, 0b1001, 0b1100, 0b1101};
  std::mt19937_64 random(3);
  Values words(trial_count * count);
  for (auto& word : words) {
    for (int at = 0; at < 32; at += 4) word |= pairs.at(random() % (type == "tf32" ? 2 : 6)) << at;
  }
  return words;
}

}  // namespace test::differential
