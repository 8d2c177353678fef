// mma.sync, dense and sparse.
#include "emulator/arithmetic/lanewise.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/matrices/fragments.hpp"
#include "emulator/matrices/tensor_core.hpp"
#include "emulator/matrices/whole_warp.hpp"

namespace cukiln::detail::emulator {
namespace {

/// m8n8k4 of f16 is four products, each among two groups of four lanes. From sm_80 on, it is a
/// routine of ordinary instructions, and does not add as a tensor core does.
class QuadProducts {
 public:
  QuadProducts(Decoder& decoder, Element d, Element c)
      : decoder_(decoder), gives_floats_(d == Element::f32), takes_floats_(c == Element::f32) {
    const auto& words = decoder.source().modifiers;
    const auto first = std::find_if(words.begin(), words.end(),
                                    [](auto word) { return word == ".row" || word == ".col"; });
    if (words.end() - first < 2) decoder.refuse();
    a_is_by_rows_ = first[0] == ".row";
    b_is_by_columns_ = first[1] == ".col";
    decoder.modifiers().take_any({".sync", ".aligned", ".row", ".col"});
  }

  void emit() {
    emit_warp_meeting(decoder_, false);
    const auto sums = decoder_.temporaries(8);
    for (int i = 0; i < 8; ++i) emit_sum(sums[i], i);
    const auto outputs = fragment_outputs(decoder_, decoder_.operand(0));
    const std::size_t each = sums.size() / outputs.size();
    for (std::size_t i = 0; i < outputs.size(); ++i)
      emit_regrouping(decoder_, {outputs[i]}, slice_of(sums, i * each, each), 32);
  }

 private:
  using Pair = Packed<F16>;

  /// The lane of the same product that has a row, or a column.
  static int holder(int lane, int line) { return (lane & 12) + line % 4 + line / 4 * 16; }

  int row_of_sum(int lane, int i) const {
    return lane / 16 * 4 + (gives_floats_ ? (lane & 1) + (i & 2) : lane % 4);
  }
  int column_of_sum(int lane, int i) const { return gives_floats_ ? (i & 5) + (lane & 2) : i; }

  static float times(F16 a, F16 b) { return static_cast<float>(a.value() * b.value()); }

  void emit_sum(Slot output, int i) {
    Decoder::Slots inputs;
    for (const bool is_a : {true, false}) {
      const auto registers =
          fragment_inputs(decoder_, decoder_.operand(is_a ? 1 : 2), Element::f16);
      for (const int first : {0, 2}) {
        emit_gather(decoder_, inputs.emplace_back(decoder_.temporary()), registers,
                    [&](int lane, int half) {
                      const int line = is_a ? row_of_sum(lane, i) : column_of_sum(lane, i);
                      const int k = first + half;
                      if (is_a ? a_is_by_rows_ : b_is_by_columns_)
                        return HalfWord{k / 2, holder(lane, line), k % 2};
                      return HalfWord{line % 4 / 2, holder(lane, line / 4 * 4 + k), line % 2};
                    });
      }
    }
    inputs.push_back(earlier_sum(i));
    decoder_
        .emit(decoder_.architecture() >= 80   ? routine()
              : decoder_.architecture() == 70 ? on_cores<70>()
                                              : on_cores<75>(),
              {output}, inputs)
        .spread = Spread::whole;
  }

  template <int architecture>
  Handler on_cores() const {
    if (gives_floats_) {
      return handler_of([](U32 a, U32 next_a, U32 b, U32 next_b, U32 c) {
        return add_four_products(architecture, U64{next_a} << 32 | a, U64{next_b} << 32 | b,
                                 Element::f32, c);
      });
    }
    return handler_of([](U32 a, U32 next_a, U32 b, U32 next_b, float c) {
      return add_four_products(architecture, U64{next_a} << 32 | a, U64{next_b} << 32 | b,
                               Element::f16, F16::of({}, c).bits);
    });
  }

  Handler routine() const {
    const auto in_floats = handler_of([](Pair a, Pair next_a, Pair b, Pair next_b, float c) {
      return result<float>(
          {}, c + (0 + times(a.low, b.low) + times(a.high, b.high) + times(next_a.low, next_b.low) +
                   times(next_a.high, next_b.high)));
    });
    const auto in_halves = handler_of([](Pair a, Pair next_a, Pair b, Pair next_b, float c) {
      return F16::of({}, c + (times(a.low, b.low) + times(a.high, b.high)) +
                             (times(next_a.low, next_b.low) + times(next_a.high, next_b.high)));
    });
    return gives_floats_ ? in_floats : in_halves;
  }

  /// As a float.
  Slot earlier_sum(int i) {
    const auto registers = fragment_inputs(decoder_, decoder_.operand(3), Element::f32);
    if (takes_floats_) return registers.at(i);
    const auto half = decoder_.temporary();
    emit_gather(decoder_, half, registers, [&](int lane, int) {
      const int column = column_of_sum(lane, i);
      return HalfWord{column / 2, holder(lane, row_of_sum(lane, i)), column % 2};
    });
    return emit_widened_half(decoder_, half);
  }

  Decoder& decoder_;
  bool gives_floats_;
  bool takes_floats_;
  bool a_is_by_rows_ = true;
  bool b_is_by_columns_ = true;
};

}  // namespace

void decode_mma(Decoder& decoder) {
  const auto shape = take_shape(decoder);
  const std::array types{take_element(decoder), take_element(decoder), take_element(decoder),
                         take_element(decoder)};
  const auto [d, a, b, c] = types;
  if (shape.m == 8 && a == Element::f16) return QuadProducts(decoder, d, c).emit();
  if (c != d) decoder.refuse();
  auto product = take_product(decoder, ProductKind::mma, shape.k, a, b, d);
  auto of_a = fragment_inputs(decoder, decoder.operand(1), a);
  if (product.is_sparse) {
    of_a.push_back(decoder.input(decoder.operand(4)));
    product.selector = decoder.operand(5).bits;
  }
  const auto of_b = fragment_inputs(decoder, decoder.operand(2), b);
  const auto of_c = fragment_inputs(decoder, decoder.operand(3), c);
  emit_warp_meeting(decoder, false);
  emit_stage_a(decoder, product, of_a);
  emit_stage_b(decoder, product, of_b);
  emit_accumulation(decoder, product, fragment_outputs(decoder, decoder.operand(0)), of_c);
}

}  // namespace cukiln::detail::emulator
