#pragma once

#include <array>

#include "emulator/arithmetic/values.hpp"
#include "emulator/definedness/taint.hpp"

/// Every product of a tensor core is done in tiles of 16 x 8: its A and its B are staged here, and
/// then added to the sums.
namespace cukiln::detail::emulator {

enum class Element : U8 { f16, bf16, tf32, e4m3, e5m2, f32, f64, s8, u8, s4, u4, b1, s32 };

constexpr int bits_of(Element element) {
  constexpr std::array bits{16, 16, 32, 8, 8, 32, 64, 8, 8, 4, 4, 1, 32};
  return bits[static_cast<std::size_t>(element)];
}
/// The bits of a register.
constexpr int word_bits_of(Element element) {
  return element == Element::f64 ? 64 : 32;
}

/// The `immediate` of each step of a product.
struct Product {
  Element a;
  Element b;
  Element sum;
  U8 words;          ///< Along K, in a column of B.
  U8 block;          ///< How many elements along K are added at once.
  U8 fraction_bits;  ///< What they are cut to for that.
  bool is_sparse : 1;
  bool saturates : 1;
  bool counts_differences : 1;  ///< .xor.popc
  bool negates : 1;
  /// FP8 without hardware of its own: each half of the elements goes through the core
  /// as f16, and the sums are added afterwards.
  bool goes_through_f16 : 1;
  bool is_transposed : 1;  ///< Of the operand that a step reads from shared memory.
  U8 selector : 2;         ///< Which lanes have the metadata.
  U8 tile;                 ///< Along N.

  int elements_a_word() const { return word_bits_of(a) / bits_of(a); }
  int depth() const { return words * elements_a_word(); }
};

inline constexpr int tile_rows = 16;
inline constexpr int tile_columns = 8;

/// A has a line for each row, and B for each column.
template <int lines>
struct Factor {
  static constexpr int most_words = 16;
  static constexpr int most_depth = 128;

  template <class T, int count>
  using Lines = std::array<std::array<T, lines>, count>;

  Lines<U64, most_words> words;
  Lines<U32, most_words> present;  ///< Of a sparse A, the bits that its metadata names.

  // The elements. An integer is its significand. Infinities and NaNs are zeros here.
  alignas(64) Lines<float, most_depth> significands;
  alignas(64) Lines<S32, most_depth> exponents;
  bool has_special;

  std::array<Taint, lines> taints;
};

struct MatrixOperands {
  Factor<tile_rows> a;
  Factor<tile_columns> b;
};

/// By column, and then by row.
template <class T>
using Tile = std::array<std::array<T, tile_rows>, tile_columns>;

}  // namespace cukiln::detail::emulator
