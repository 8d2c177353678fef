#include "emulator/matrices/fragments.hpp"

#include "diagnostics/text.hpp"
#include "emulator/arithmetic/lanewise.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/matrices/whole_warp.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

constexpr auto element_names =
    std::to_array<std::string_view>({".f16", ".bf16", ".tf32", ".e4m3", ".e5m2", ".f32", ".f64",
                                     ".s8", ".u8", ".s4", ".u4", ".b1", ".s32"});

bool names_element(std::string_view word) {
  return std::find(element_names.begin(), element_names.end(), word) != element_names.end();
}

/// `count` registers, which take `lines / 8` turns for each four words.
template <int lines>
void stage_registers(Warp& warp, const Instruction& self, int count, Factor<lines>& factor) {
  const int turns = count > 1 ? lines / 8 : 1;
  const auto& taints = warp.frame().taints;
  if (warp.block().checks() != nullptr) factor.taints = {};
  for (int index = 0; index < count; ++index) {
    const auto& values = warp.input(self, index);
    const int first_word = index / turns * 4;
    const int first_line = index % turns * 8;
    for (int word = 0; word < 4; ++word) {
      for (int line = 0; line < 8; ++line)
        factor.words[first_word + word][first_line + line] = values[4 * line + word];
    }
    if (!taints.had_any()) continue;
    for_each(taints.lanes(self.operands[index]), [&](int lane) {
      const auto taint = taints.at(self.operands[index], lane);
      factor.taints[first_line + lane / 4].add(taint, taint.bits);
    });
  }
}

/// The four bits that say where two units of a row lie among four. A unit is 16 bits of a wide
/// element, or else a byte.
struct MetadataPlace {
  int lane;
  int shift;
};
MetadataPlace find_metadata(Product product, int row, int chunk) {
  const int first_lane =
      row % 8 * 4 + product.selector * (product.words / 8) * (bits_of(product.a) > 8 ? 1 : 2);
  if (bits_of(product.a) > 8)
    return {(first_lane + chunk / 4) % warp_size, row / 8 * 16 + chunk % 4 * 4};
  return {(first_lane + chunk / 8 * 2 + row / 8) % warp_size, chunk % 8 * 4};
}

void spread_sparse_row(Warp& warp, const Instruction& self, int row, Factor<tile_rows>& a) {
  const auto product = from_bits<Product>(self.immediate);
  const auto metadata = self.operands[self.inputs - 1];
  const int unit = bits_of(product.a) > 8 ? 16 : 8;
  const U32 mask = (1U << unit) - 1;
  std::array<U32, Factor<tile_rows>::most_words> packed{};
  for (int word = 0; word < product.words; ++word) {
    packed[word] = static_cast<U32>(std::exchange(a.words[word][row], 0));
    a.present[word][row] = 0;
  }
  for (int i = 0; i < product.words * 16 / unit; ++i) {
    const auto [lane, shift] = find_metadata(product, row, i / 2);
    const auto value = packed[i * unit / 32] >> i * unit % 32 & mask;
    const auto at =
        static_cast<int>(i / 2 * 4 + (warp.row(metadata)[lane] >> (shift + i % 2 * 2) & 3)) * unit;
    auto& word = a.words[at / 32][row];
    if (value != 0 && (word >> at % 32 & mask) != 0) {
      fail_in(
          warp, lane,
          {.code = code::kernel_fault,
           .message = fmt::format(
               "the metadata of a sparse matrix puts two elements of row {} in one column", row),
           .fix = "give two different indices in each four bits"});
    }
    word |= value << at % 32;
    a.present[at / 32][row] |= mask << at % 32;
    if (const auto& taints = warp.frame().taints; taints.had_any()) {
      const auto taint = taints.at(metadata, lane);
      a.taints[row].add(taint, taint.bits >> shift & 15);
    }
  }
}

void stage_a(Warp& warp, const Instruction& self, Lanes lanes) {
  require_whole_warp(warp, lanes);
  stage_registers(warp, self, self.inputs - (from_bits<Product>(self.immediate).is_sparse ? 1 : 0),
                  warp.block().matrix_operands().a);
  finish_staging_a(warp, self);
}

void stage_b(Warp& warp, const Instruction& self, Lanes) {
  auto& b = warp.block().matrix_operands().b;
  stage_registers(warp, self, self.inputs, b);
  unpack(from_bits<Product>(self.immediate), b);
}

/// Calls `visit(register, lane, shift, row, column)` for each of the sums.
template <bool has_pairs, class Visit>
[[gnu::always_inline]] inline void for_each_sum(int registers, const Visit& visit) {
  for (int i = 0; i < (has_pairs ? 2 : 1) * registers; ++i) {
    for (int pair = 0; pair < 4; ++pair) {
      for (int line = 0; line < 8; ++line)
        visit(has_pairs ? i / 2 : i, 4 * line + pair, has_pairs ? i % 2 * 16 : 0, i / 2 * 8 + line,
              2 * pair + i % 2);
    }
  }
}

template <bool has_pairs>
void follow_product(Warp& warp, const Instruction& self, bool adds) {
  const auto& [a, b] = warp.block().matrix_operands();
  auto& taints = warp.frame().taints;
  const auto is_tainted = [](const Taint& taint) { return taint.bits != 0; };
  if (!taints.had_any() && std::none_of(a.taints.begin(), a.taints.end(), is_tainted) &&
      std::none_of(b.taints.begin(), b.taints.end(), is_tainted))
    return;
  std::array<std::array<Taint, warp_size>, 4> results{};
  for_each_sum<has_pairs>(
      self.outputs, [&, &a = a, &b = b](int index, int lane, int shift, int row, int column) {
        const U64 bits = has_pairs ? U64{0xFFFF} << shift : ~U64{0};
        auto earlier = adds ? taints.at(self.operands[self.outputs + index], lane) : Taint{};
        earlier.bits &= bits;
        for (const auto& taint : {earlier, a.taints[row], b.taints[column]})
          results[index][lane].add({bits, taint.cause, taint.offset, true},
                                   is_tainted(taint) ? bits : 0);
      });
  for (int index = 0; index < self.outputs; ++index) {
    for (int lane = 0; lane < warp_size; ++lane)
      taints.set(self.operands[index], lane, results[index][lane]);
  }
}

template <class Bits, bool has_pairs>
void accumulate(Warp& warp, const Instruction& self, Lanes) {
  const bool adds = self.inputs == self.outputs || (warp.input(self, self.outputs)[0] & 1) != 0;
  std::array<const U64*, 4> inputs{};
  std::array<U64*, 4> outputs{};
  for (std::size_t i = 0; i < self.outputs; ++i) {
    inputs[i] = warp.input(self, i).data();
    outputs[i] = warp.output(self, i).data();
  }
  Tile<Bits> sums{};
  for_each_sum<has_pairs>(
      adds ? self.outputs : 0, [&](int index, int lane, int shift, int row, int column) {
        sums[column][row] = has_pairs ? inputs[index][lane] >> shift & 0xFFFF : inputs[index][lane];
      });
  multiply_tile(from_bits<Product>(self.immediate), warp.block().matrix_operands(), sums);
  for_each_sum<has_pairs>(self.outputs, [&](int index, int lane, int shift, int row, int column) {
    outputs[index][lane] = (shift != 0 ? outputs[index][lane] : 0) | U64{sums[column][row]}
                                                                         << shift;
  });
  if (warp.block().checks() != nullptr) follow_product<has_pairs>(warp, self, adds);
}

Instruction& emit_step(Decoder& decoder, Handler handler, Product product,
                       const Decoder::Slots& outputs, const Decoder::Slots& inputs) {
  auto& instruction = decoder.emit(handler, outputs, inputs);
  instruction.spread = Spread::matrices;
  instruction.immediate = to_bits(product);
  return instruction;
}

}  // namespace

MatrixShape take_shape(Decoder& decoder) {
  const auto word = decoder.modifiers().take_first(
      [](std::string_view one) { return one.size() > 2 && one[1] == 'm' && is_digit(one[2]); });
  const auto n = word.find('n');
  const auto k = word.find('k');
  if (n >= k || k == std::string_view::npos) decoder.refuse();
  return {parse_count(word.substr(2, n - 2)), parse_count(word.substr(n + 1, k - n - 1)),
          parse_count(word.substr(k + 1))};
}

Element take_element(Decoder& decoder) {
  const auto word = decoder.modifiers().take_first(names_element);
  if (word.empty()) decoder.refuse();
  return static_cast<Element>(std::find(element_names.begin(), element_names.end(), word) -
                              element_names.begin());
}

Product take_product(Decoder& decoder, ProductKind kind, int depth, Element a, Element b,
                     Element sum) {
  auto& modifiers = decoder.modifiers();
  Product product{};
  product.a = a;
  product.b = b;
  product.sum = sum;
  product.words = depth / product.elements_a_word();
  product.is_sparse = !modifiers.take_any({".sp", ".sp::ordered_metadata"}).empty();
  product.saturates = sum == Element::s32 && modifiers.take(".satfinite");
  product.counts_differences = modifiers.take(".xor");
  modifiers.take_any(
      {".and", ".popc", ".sync", ".aligned", ".row", ".col", ".rn", ".rz", ".rm", ".rp"});
  if (!modifiers.empty() || bits_of(a) != bits_of(b) ||
      product.words > Factor<tile_rows>::most_words || decoder.architecture() < 75)
    decoder.refuse();
  if (a < Element::f32) choose_adder(product, kind, decoder.architecture());
  return product;
}

Decoder::Slots fragment_inputs(Decoder& decoder, const ptx::Operand& operand, Element element) {
  return decoder.inputs(operand, std::max<std::size_t>(operand.items.size(), 1),
                        element == Element::f64 ? Kind::f64 : Kind::f32);
}

Decoder::Slots fragment_outputs(Decoder& decoder, const ptx::Operand& operand) {
  return decoder.outputs(operand, std::max<std::size_t>(operand.items.size(), 1));
}

Decoder::Slots slice_of(const Decoder::Slots& slots, std::size_t first, std::size_t count) {
  Decoder::Slots slice;
  while (slice.size() < count) slice.push_back(slots.at(first + slice.size()));
  return slice;
}

Slot emit_widened_half(Decoder& decoder, Slot half) {
  return decoder.emit_value(handler_of([](F16 a) { return result<float>({}, a.value()); }), {half});
}

void finish_staging_a(Warp& warp, const Instruction& self) {
  const auto product = from_bits<Product>(self.immediate);
  auto& a = warp.block().matrix_operands().a;
  for (int row = 0; row < tile_rows && product.is_sparse; ++row)
    spread_sparse_row(warp, self, row, a);
  unpack(product, a);
}

void emit_stage_a(Decoder& decoder, Product product, const Decoder::Slots& registers) {
  emit_step(decoder, stage_a, product, {}, registers);
}

void emit_stage_b(Decoder& decoder, Product product, const Decoder::Slots& registers) {
  emit_step(decoder, stage_b, product, {}, registers);
}

Instruction& emit_accumulation(Decoder& decoder, Product product, const Decoder::Slots& outputs,
                               const Decoder::Slots& inputs) {
  const Handler handler = product.sum == Element::f64   ? accumulate<U64, false>
                          : product.sum == Element::f16 ? accumulate<U32, true>
                                                        : accumulate<U32, false>;
  auto& instruction = emit_step(decoder, handler, product, outputs, inputs);
  instruction.mode = mode_of(decoder.source().modifiers);
  apply_rounding(instruction);
  return instruction;
}

}  // namespace cukiln::detail::emulator
