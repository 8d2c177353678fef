#pragma once

#include "emulator/decode/decoder.hpp"
#include "emulator/matrices/tensor_core.hpp"

/// The steps of a product, between a warp's registers and the staged operands.
///
/// Lane 4g + t has the words t and t + 4 and so on of rows g and g + 8 of A, and of column g of B.
/// Of the sums it has columns 2t and 2t + 1 of those rows.
namespace cukiln::detail::emulator {

struct MatrixShape {
  int m = 0;
  int n = 0;
  int k = 0;
};

/// These refuse the instruction if it has none.
MatrixShape take_shape(Decoder& decoder);
Element take_element(Decoder& decoder);
/// Takes what is said of sparsity, saturation and bits.
Product take_product(Decoder& decoder, ProductKind kind, int depth, Element a, Element b,
                     Element sum);

/// The registers of an operand in braces.
Decoder::Slots fragment_inputs(Decoder& decoder, const ptx::Operand& operand, Element element);
Decoder::Slots fragment_outputs(Decoder& decoder, const ptx::Operand& operand);
Decoder::Slots slice_of(const Decoder::Slots& slots, std::size_t first, std::size_t count);
/// The lower f16 of a register, as a float.
Slot emit_widened_half(Decoder& decoder, Slot half);

/// For a sparse product, the metadata follows the registers.
void emit_stage_a(Decoder& decoder, Product product, const Decoder::Slots& registers);
void emit_stage_b(Decoder& decoder, Product product, const Decoder::Slots& registers);
/// A predicate may follow the inputs. Where it is false, they count as zeros.
Instruction& emit_accumulation(Decoder& decoder, Product product, const Decoder::Slots& outputs,
                               const Decoder::Slots& inputs);

/// For a step that has put the words and the taints of A in place. Its last input is the metadata,
/// if there is any.
void finish_staging_a(Warp& warp, const Instruction& self);

}  // namespace cukiln::detail::emulator
