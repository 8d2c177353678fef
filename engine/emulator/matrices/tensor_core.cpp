#include "emulator/matrices/tensor_core.hpp"

#include "emulator/vectors.hpp"

namespace cukiln::detail::emulator {
namespace {

/// That of a zero, which does not count when the largest is sought.
constexpr S32 no_exponent = -1000;

template <class T>
using Column = std::array<T, tile_rows>;

constexpr FloatFormat format_of_element(Element element) {
  constexpr std::array formats{f16_format,  bf16_format, tf32_format,
                               e4m3_format, e5m2_format, f32_format};
  return formats[static_cast<std::size_t>(element)];
}

/// A tf32 is the upper bits of its word.
int shift_of(Element element, int part) {
  return element == Element::tf32 ? 13 : part * bits_of(element);
}

/// Where along K an element of a word takes its turn.
int turn_of(Product product, int word, int part) {
  if (!product.goes_through_f16) return word * product.elements_a_word() + part;
  if (product.is_sparse) return word % 2 * product.depth() / 2 + word / 2 * 4 + part;
  return part / 2 * product.depth() / 2 + word * 2 + part % 2;
}

float power_of_two(S32 exponent) {
  return std::bit_cast<float>(std::max(exponent + 127, 0) << 23);
}

struct Split {
  float significand;
  S32 exponent;
  U32 is_special;
};

/// A subnormal keeps the least exponent.
[[gnu::always_inline]] inline Split split_float(FloatFormat format, U32 bits) {
  const auto all = static_cast<U32>(format.nan());
  const U32 one = 1U << format.fraction_bits;
  const U32 magnitude = bits & all;
  const bool is_special = magnitude >= (format.has_infinity ? all + 1 - one : all);
  const auto above_least = static_cast<S32>(std::max(magnitude >> format.fraction_bits, 1U) - 1);
  const auto digits = is_special ? 0 : static_cast<S32>(magnitude - above_least * one);
  return {static_cast<float>((bits & (all + 1)) != 0 ? -digits : digits) *
              power_of_two(-format.fraction_bits),
          digits == 0 ? no_exponent : above_least + format.least_exponent(), is_special};
}

template <int lines>
void unpack_factor(Product product, Element element, Factor<lines>& factor) {
  const int bits = bits_of(element);
  const U32 sign = product.negates && lines == tile_rows ? 1U << (bits - 1) : 0;
  U32 specials = 0;
  for (int word = 0; word < product.words; ++word) {
    std::array<U32, lines> words;
    for (int i = 0; i < lines; ++i) words[i] = static_cast<U32>(factor.words[word][i]);
    for (int part = 0; part < 32 / bits; ++part) {
      const int turn = turn_of(product, word, part);
      auto& significands = factor.significands[turn];
      auto& exponents = factor.exponents[turn];
      const int shift = shift_of(element, part);
      if (element >= Element::s8) {
        const S32 top = element == Element::s8 || element == Element::s4 ? 1 << (bits - 1) : 0;
        for (int i = 0; i < lines; ++i)
          significands[i] = static_cast<float>(
              (static_cast<S32>(words[i] >> shift & ((1U << bits) - 1)) ^ top) - top);
        continue;
      }
      const auto format = format_of_element(element);
      const U32 flip = element == Element::tf32 ? sign >> shift : sign;
#pragma GCC unroll 1
      for (int i = 0; i < lines; ++i) {
        const auto split = split_float(format, words[i] >> shift ^ flip);
        significands[i] = split.significand;
        exponents[i] = split.exponent;
        specials |= split.is_special;
      }
      if (!product.goes_through_f16 || element != Element::e4m3) continue;
      for (int i = 0; i < lines; ++i) {  // None is subnormal as an f16.
        const S32 zeros =
            significands[i] == 0 ? 0 : 127 - (std::bit_cast<S32>(significands[i]) >> 23 & 255);
        significands[i] *= power_of_two(zeros);
        exponents[i] -= zeros;
      }
    }
  }
  factor.has_special = specials != 0;
}

/// The exact sum of one block, for each row of a column. Returns whether a sum was no number.
[[gnu::always_inline]] inline bool add_block(Product product, const MatrixOperands& operands,
                                             int column, int first, const Column<U32>& sums,
                                             Column<double>& totals) {
  const auto& [a, b] = operands;
  const int end = first + product.block;
  const auto format = product.sum == Element::f16 ? f16_format : f32_format;
  const S32 least = product.fraction_bits == 24 ? -132 : -133;  // That terms are aligned to.
  Column<float> significands;
  Column<S32> exponents;
  Column<S32> units;
  U32 specials = 0;
#pragma GCC unroll 1
  for (int i = 0; i < tile_rows; ++i) {
    const auto split = split_float(format, sums[i]);
    significands[i] = split.significand;
    exponents[i] = split.exponent;
    units[i] = std::max(split.exponent, least);
    specials |= split.is_special;
  }
  for (int k = first; k < end; ++k) {
#pragma GCC unroll 1
    for (int i = 0; i < tile_rows; ++i)
      units[i] = std::max(units[i], a.exponents[k][i] + b.exponents[k][column]);
  }
#pragma GCC unroll 1
  for (int i = 0; i < tile_rows; ++i) {
    units[i] -= product.fraction_bits;
    totals[i] = static_cast<S32>(significands[i] * power_of_two(exponents[i] - units[i]));
  }
  for (int start = first; start < end; start += 16) {  // So many fit in 32 bits.
    Column<S32> parts{};
    for (int k = start; k < std::min(start + 16, end); ++k) {
#pragma GCC unroll 1
      for (int i = 0; i < tile_rows; ++i) {
        parts[i] +=
            static_cast<S32>(a.significands[k][i] * b.significands[k][column] *
                             power_of_two(a.exponents[k][i] + b.exponents[k][column] - units[i]));
      }
    }
#pragma GCC unroll 1
    for (int i = 0; i < tile_rows; ++i) totals[i] += parts[i];
  }
#pragma GCC unroll 1
  for (int i = 0; i < tile_rows; ++i)
    totals[i] *= std::bit_cast<double>(S64{units[i] + 1023} << 52);
  return specials != 0;
}

U32 without_negative_zero(FloatFormat format, U32 bits) {
  return bits == format.sign_bit() ? 0 : bits;
}

[[gnu::always_inline]] inline U32 truncate_to_f32(double total, int fraction_bits) {
  const auto nearest = static_cast<float>(total);
  const bool went_up = std::abs(double{nearest}) > std::abs(total) && std::abs(total) < 0x1p128;
  const U32 bits =
      (std::bit_cast<U32>(nearest) - (went_up ? 1 : 0)) & ~0U << (23 - std::min(fraction_bits, 23));
  return without_negative_zero(f32_format, bits);
}

/// What the infinities and NaNs of a block give. It is finite if there are none.
[[gnu::noinline]] double special_total(Product product, const MatrixOperands& operands, int row,
                                       int column, int first, U32 sum) {
  const auto& [a, b] = operands;
  double total = decode_float(format_of_element(product.sum), sum);
  for (int word = 0; word < product.words && (a.has_special || b.has_special); ++word) {
    for (int part = 0; part < product.elements_a_word(); ++part) {
      const int shift = shift_of(product.a, part);
      const int turn = turn_of(product, word, part);
      if (turn < first || turn >= first + product.block ||
          (product.is_sparse && (a.present[word][row] >> shift & 1) == 0))
        continue;
      total += decode_float(format_of_element(product.a), a.words[word][row] >> shift) *
               decode_float(format_of_element(product.b), b.words[word][column] >> shift) *
               (product.negates ? -1 : 1);
    }
  }
  return total;
}

/// `special` counts only if it is not finite.
U32 round_block(Element sum, int fraction_bits, double total, double special) {
  const auto format = format_of_element(sum);
  if (!std::isfinite(special)) return encode_float(format, {}, special);
  return sum == Element::f16 ? without_negative_zero(format, encode_float(format, {}, total))
                             : truncate_to_f32(total, fraction_bits);
}

[[gnu::noinline]] void round_slowly(Product product, const MatrixOperands& operands, int column,
                                    int first, const Column<double>& totals, Column<U32>& sums) {
  for (int row = 0; row < tile_rows; ++row) {
    sums[row] = round_block(product.sum, product.fraction_bits, totals[row],
                            special_total(product, operands, row, column, first, sums[row]));
  }
}

void multiply_floats(Product product, const MatrixOperands& operands, Tile<U32>& sums) {
  const bool is_slow =
      product.sum == Element::f16 || operands.a.has_special || operands.b.has_special;
  for (int first = 0; first < product.depth(); first += product.block) {
    for (int column = 0; column < tile_columns; ++column) {
      Column<double> totals;
      if (add_block(product, operands, column, first, sums[column], totals) || is_slow) {
        round_slowly(product, operands, column, first, totals, sums[column]);
        continue;
      }
#pragma GCC unroll 1
      for (int i = 0; i < tile_rows; ++i)
        sums[column][i] = truncate_to_f32(totals[i], product.fraction_bits);
    }
  }
}

// Floats hold these sums exactly.
void multiply_integers(Product product, const MatrixOperands& operands, Tile<U32>& sums) {
  for (int column = 0; column < tile_columns; ++column) {
    Column<float> totals{};
    for (int k = 0; k < product.depth(); ++k) {
#pragma GCC unroll 1
      for (int i = 0; i < tile_rows; ++i)
        totals[i] += operands.a.significands[k][i] * operands.b.significands[k][column];
    }
    for (int i = 0; i < tile_rows; ++i) {
      const S64 total = S64{static_cast<S32>(sums[column][i])} + static_cast<S32>(totals[i]);
      sums[column][i] = product.saturates ? saturate<S32>(total) : total;
    }
  }
}

template <class T, class Add>
void add_by_words(Product product, const MatrixOperands& operands, Tile<T>& sums, const Add& add) {
  for (int column = 0; column < tile_columns; ++column) {
    for (int word = 0; word < product.words; ++word) {
      for (int row = 0; row < tile_rows; ++row)
        sums[column][row] =
            add(operands.a.words[word][row], operands.b.words[word][column], sums[column][row]);
    }
  }
}

int fraction_bits_on(int architecture) {
  return architecture >= 90 ? 25 : architecture >= 75 ? 24 : 23;
}

U32 add_plainly(Element element, U32 a, U32 b) {
  if (element == Element::f32)
    return to_bits(result<float>({}, from_bits<float>(a) + from_bits<float>(b)));
  return F16::of({}, from_bits<F16>(a).value() + from_bits<F16>(b).value()).bits;
}

}  // namespace

void choose_adder(Product& product, ProductKind kind, int architecture) {
  const bool is_fp8 = product.a == Element::e4m3 || product.a == Element::e5m2;
  const bool has_short_sums = is_fp8 && (kind == ProductKind::wgmma || architecture == 89);
  product.goes_through_f16 = is_fp8 && !has_short_sums && architecture < 120;
  product.fraction_bits = has_short_sums ? 13 : fraction_bits_on(architecture);
  int words = (architecture >= 90 ? 8 : 4) * (product.is_sparse ? 2 : 1);
  if (kind == ProductKind::wmma && product.a == Element::tf32) words = 4;
  if (product.goes_through_f16) words = product.words / 2;
  product.block = std::min<int>(words, product.words) * product.elements_a_word();
}

U32 add_four_products(int architecture, U64 a, U64 b, Element element, U32 sum) {
  const int fraction_bits = fraction_bits_on(architecture);
  const auto format = format_of_element(element);
  std::array<Split, 5> terms{split_float(format, sum)};
  double special = decode_float(format, sum);
  S32 unit = terms[0].exponent;
  for (int k = 0; k < 4; ++k) {
    const U16 left = a >> 16 * k;
    const U16 right = b >> 16 * k;
    const auto one = split_float(f16_format, left);
    const auto other = split_float(f16_format, right);
    terms[k + 1] = {one.significand * other.significand, one.exponent + other.exponent, 0};
    unit = std::max(unit, terms[k + 1].exponent);
    special += F16{left}.value() * F16{right}.value();
  }
  unit -= fraction_bits;
  double total = 0;
  for (const auto& term : terms)
    total += std::trunc(std::ldexp(double{term.significand}, term.exponent - unit));
  return round_block(element, fraction_bits, std::ldexp(total, unit), special);
}

void unpack(Product product, Factor<tile_rows>& a) {
  if (product.a != Element::f64 && product.a != Element::b1)
    vectorized<unpack_factor<tile_rows>>.chosen()(product, product.a, a);
}

void unpack(Product product, Factor<tile_columns>& b) {
  if (product.b != Element::f64 && product.b != Element::b1)
    vectorized<unpack_factor<tile_columns>>.chosen()(product, product.b, b);
}

void multiply_tile(Product product, const MatrixOperands& operands, Tile<U32>& sums) {
  if (product.a == Element::b1) {
    return add_by_words(product, operands, sums, [product](U32 a, U32 b, U32 sum) {
      return sum + std::popcount(product.counts_differences ? a ^ b : a & b);
    });
  }
  if (product.sum == Element::s32)
    return vectorized<multiply_integers>.chosen()(product, operands, sums);
  const auto multiply = vectorized<multiply_floats>.chosen();
  if (!product.goes_through_f16) return multiply(product, operands, sums);
  Tile<U32> own{};
  multiply(product, operands, own);
  for (int column = 0; column < tile_columns; ++column) {
    for (int row = 0; row < tile_rows; ++row)
      sums[column][row] = add_plainly(product.sum, sums[column][row], own[column][row]);
  }
}

void multiply_tile(Product product, const MatrixOperands& operands, Tile<U64>& sums) {
  add_by_words(product, operands, sums, [](U64 a_bits, U64 b_bits, U64 sum_bits) {
    const auto a = from_bits<double>(a_bits);
    const auto b = from_bits<double>(b_bits);
    const auto sum = from_bits<double>(sum_bits);
    return to_bits(with_payload(std::fma(a, b, sum), b, sum, a));
  });
}

}  // namespace cukiln::detail::emulator
