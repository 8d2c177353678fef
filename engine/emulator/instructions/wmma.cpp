// wmma. PTX leaves open which lane has which element. These are the fragments of sm_80 and sm_90:
// one or two tiles of mma, and for m8n32 those of the transposed product.
#include "emulator/arithmetic/lanewise.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/matrices/fragments.hpp"
#include "emulator/matrices/whole_warp.hpp"

namespace cukiln::detail::emulator {
namespace {

struct Fragment {
  struct Cell {
    int row;
    int column;
  };

  MatrixShape shape;
  char matrix;  // 'a', 'b' or 'c'.
  Element element;

  int parts() const { return word_bits_of(element) / bits_of(element); }
  int rows() const { return matrix == 'b' ? shape.k : shape.m; }
  int columns() const { return matrix == 'a' ? shape.k : shape.n; }
  /// A fragment of f16 has eight, and repeats these.
  int registers() const { return rows() * columns() / parts() / warp_size; }

  Cell cell_of(int index, int part, int lane) const {
    return matrix == 'c' ? sum_of(index * parts() + part, lane) : factor_of(index, part, lane);
  }

  Cell sum_of(int i, int lane) const {
    const int row = lane / 4 + i / 2 % 2 * 8;
    const int column = lane % 4 * 2 + i % 2;
    if (shape.n == 32) return {column, row + i / 4 * 16};
    return shape.m == 32 ? Cell{row + i / 4 * 16, column} : Cell{row, column + i / 4 * 8};
  }

  Cell factor_of(int index, int part, int lane) const {
    const int turns = (matrix == 'a' ? shape.m >= 16 : shape.n == 32) ? 2 : 1;
    const int of_tile = shape.k / parts() / 4 * turns;
    const int line = lane / 4 + (index % turns + index / of_tile * turns) * 8;
    const int k = (lane % 4 + index % of_tile / turns * 4) * parts() + part;
    return matrix == 'a' ? Cell{line, k} : Cell{k, line};
  }
};

/// Loads or stores a fragment with ordinary accesses: of a register, if its elements are
/// neighbours.
class FragmentTransfer {
 public:
  FragmentTransfer(Decoder& decoder, bool loads) : decoder_(decoder), loads_(loads) {
    auto& modifiers = decoder.modifiers();
    const auto matrix = modifiers.take_any({".a", ".b", ".c", ".d"});
    if (matrix.empty() || decoder.architecture() < 75) decoder.refuse();
    fragment_ = {take_shape(decoder), std::min(matrix[1], 'c'), take_element(decoder)};
    is_by_rows_ = !modifiers.take(".col");
    modifiers.take_any({".sync", ".aligned", ".row"});
    space_ = modifiers.take_space();
  }

  void emit() {
    emit_warp_meeting(decoder_, true);
    start_ = decoder_.emit_address(decoder_.operand(loads_ ? 1 : 0), space_);
    const auto stride =
        decoder_.operand_count() > 2
            ? decoder_.input(decoder_.operand(2))
            : decoder_.constant(is_by_rows_ ? fragment_.columns() : fragment_.rows());
    stride_ = decoder_.emit_value(offset_handler(), {stride, decoder_.constant(0)});
    const auto registers = loads_
                               ? fragment_outputs(decoder_, decoder_.operand(0))
                               : fragment_inputs(decoder_, decoder_.operand(1), fragment_.element);
    const int count = fragment_.registers();
    for (int i = 0; i < count; ++i) transfer(i, registers.at(i));
    for (std::size_t i = count; i < registers.size(); ++i)
      emit_regrouping(decoder_, {registers[i]}, {registers[i % count]}, 32);
    if (!loads_) emit_warp_meeting(decoder_, true);
  }

 private:
  int line_of(int index, int part, int lane, bool across = false) const {
    const auto cell = fragment_.cell_of(index, part, lane);
    return is_by_rows_ != across ? cell.row : cell.column;
  }

  void transfer(int index, Slot slot) {
    const int parts = fragment_.parts();
    if (line_of(index, 0, 0) == line_of(index, parts - 1, 0))
      return access(index, 0, word_bits_of(fragment_.element) / 8, slot);
    const auto elements = decoder_.temporaries(parts);
    if (!loads_) emit_regrouping(decoder_, elements, {slot}, 32);
    for (int part = 0; part < parts; ++part) access(index, part, 4 / parts, elements[part]);
    if (loads_) emit_regrouping(decoder_, {slot}, elements, 32);
  }

  void access(int index, int part, int bytes, Slot slot) {
    const int bits = bits_of(fragment_.element);
    const auto address = decoder_.emit_value(
        wide_handler_of([](U64 start, U32 stride, U32 line_bits, U32 offset) {
          return start + U64{stride} * line_bits / 8 + offset;
        }),
        {start_, stride_,
         decoder_.constant(row_of([&](int lane) { return line_of(index, part, lane) * bits; })),
         decoder_.constant(
             row_of([&](int lane) { return line_of(index, part, lane, true) * bits / 8; }))});
    const Access how{space_, loads_ ? Access::Kind::read : Access::Kind::write,
                     static_cast<U8>(bytes)};
    loads_ ? emit_load(decoder_, how, {slot}, {address, 0})
           : emit_store(decoder_, how, {address, 0}, {slot});
  }

  Decoder& decoder_;
  bool loads_;
  Fragment fragment_{};
  bool is_by_rows_ = true;
  Space space_ = Space::generic;
  Slot start_ = no_slot;
  Slot stride_ = no_slot;
};

Decoder::Slots emit_widening(Decoder& decoder, const Decoder::Slots& pairs) {
  Decoder::Slots floats;
  for (const auto pair : pairs) {
    const auto halves = decoder.temporaries(2);
    emit_regrouping(decoder, halves, {pair}, 32);
    for (const auto half : halves) floats.push_back(emit_widened_half(decoder, half));
  }
  return floats;
}

void emit_results(Decoder& decoder, const Decoder::Slots& sums) {
  const auto outputs = fragment_outputs(decoder, decoder.operand(0));
  const auto narrow = handler_of([](float high, float low) {
    return Packed<F16>{F16::of({}, low), F16::of({}, high)};
  });
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs.size() == sums.size()) {
      emit_regrouping(decoder, {outputs[i]}, {sums[i]}, 64);
    } else {
      decoder.emit(narrow, {outputs[i]}, {sums.at(2 * i + 1), sums.at(2 * i)}).spread =
          Spread::packs;
    }
  }
}

void decode_fragment_product(Decoder& decoder) {
  const auto shape = take_shape(decoder);
  const auto d = take_element(decoder);
  const auto second = take_element(decoder);
  const bool is_of_halves = second == Element::f16 || second == Element::f32;
  const auto factors = is_of_halves ? Element::f16 : second;
  if (!is_of_halves && (take_element(decoder) != second || take_element(decoder) != d))
    decoder.refuse();
  const auto c = is_of_halves ? second : d;
  const auto product = take_product(decoder, ProductKind::wmma, shape.k, factors, factors,
                                    c == d ? d : Element::f32);

  auto tall = fragment_inputs(decoder, decoder.operand(1), factors);
  auto wide = fragment_inputs(decoder, decoder.operand(2), factors);
  if (shape.n == 32) std::swap(tall, wide);
  auto earlier = fragment_inputs(decoder, decoder.operand(3), c);
  if (c != product.sum) earlier = emit_widening(decoder, earlier);
  const auto sums = decoder.temporaries(earlier.size());

  const std::size_t tiles = shape.m * shape.n == 64 ? 1 : 2;
  const std::size_t of_wide = product.words / 4;
  const std::size_t of_tall = of_wide * tiles;
  const std::size_t of_sums = sums.size() / tiles;
  emit_warp_meeting(decoder, false);
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    if (tile == 0 || shape.m != 16)
      emit_stage_a(decoder, product, slice_of(tall, tile * of_tall, of_tall));
    if (tile == 0 || shape.m == 16)
      emit_stage_b(decoder, product, slice_of(wide, tile * of_wide, of_wide));
    emit_accumulation(decoder, product, slice_of(sums, tile * of_sums, of_sums),
                      slice_of(earlier, tile * of_sums, of_sums));
  }
  emit_results(decoder, sums);
}

}  // namespace

void decode_wmma(Decoder& decoder) {
  if (decoder.modifiers().take(".mma")) return decode_fragment_product(decoder);
  FragmentTransfer(decoder, decoder.modifiers().take_any({".load", ".store"}) == ".load").emit();
}

}  // namespace cukiln::detail::emulator
