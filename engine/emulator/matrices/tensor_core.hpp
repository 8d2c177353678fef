#pragma once

#include "emulator/matrices/operands.hpp"

/// The arithmetic of tensor cores.
///
/// Products of floats are exact. A block of them and the sum are aligned to the largest exponent,
/// each is cut to `fraction_bits`, and they are added exactly. An f32 result is truncated, and an
/// f16 one is rounded to nearest. Blocks follow each other along K.
namespace cukiln::detail::emulator {

enum class ProductKind { mma, wmma, wgmma };

/// Sets how a product of floats adds on that architecture. Its types and sizes must be set.
void choose_adder(Product& product, ProductKind kind, int architecture);

/// One result of mma.m8n8k4 on sm_70 or sm_75: a block of the four f16 of `a` and of `b`. Both
/// `sum` and the result are of the type `element`.
U32 add_four_products(int architecture, U64 a, U64 b, Element element, U32 sum);

/// From words to elements.
void unpack(Product product, Factor<tile_rows>& a);
void unpack(Product product, Factor<tile_columns>& b);

/// The sums are the bits of `product.sum`.
void multiply_tile(Product product, const MatrixOperands& operands, Tile<U32>& sums);
/// In the host's rounding mode.
void multiply_tile(Product product, const MatrixOperands& operands, Tile<U64>& sums);

}  // namespace cukiln::detail::emulator
