#include "emulator/arithmetic/lanewise.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/memory/addresses.hpp"

namespace cukiln::detail::emulator {
namespace {

void move_one(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto& from = warp.input(self, 0);
  set_lanes(warp.output(self, 0), lanes, [&from](int lane) { return from[lane]; });
}

/// Joins the inputs and cuts them up among the outputs. `immediate` is the bits of all of either.
void regroup(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto input_bits = self.immediate / self.inputs;
  const auto output_bits = self.immediate / self.outputs;
  std::array<Row, 4> words;
  for (std::size_t i = 0, at = 0; i < self.inputs; ++i, at += input_bits) {
    const auto& part = warp.input(self, i);
    auto& word = words[at / 64];
    if (at % 64 == 0) fill_lanes(word, all_lanes, 0);
    set_lanes(word, all_lanes, [&](int lane) {
      return word[lane] | (part[lane] & ~U64{0} >> (64 - input_bits)) << at % 64;
    });
  }
  for (std::size_t i = 0, at = 0; i < self.outputs; ++i, at += output_bits) {
    const auto& word = words[at / 64];
    set_lanes(warp.output(self, i), lanes,
              [&](int lane) { return word[lane] >> at % 64 & ~U64{0} >> (64 - output_bits); });
  }
}

Instruction& emit_move(Decoder& decoder, Handler handler, const Decoder::Slots& outputs,
                       const Decoder::Slots& inputs) {
  auto& instruction = decoder.emit(handler, outputs, inputs);
  instruction.spread = Spread::moves;
  instruction.moved = instruction.inputs;
  return instruction;
}

}  // namespace

Handler offset_handler() {
  return wide_handler_of([](U64 a, U64 b) { return a + b; });
}

void emit_regrouping(Decoder& decoder, const Decoder::Slots& outputs, const Decoder::Slots& inputs,
                     std::size_t bits) {
  const auto& handler =
      inputs.size() + outputs.size() == 2 ? vectorized<move_one> : vectorized<regroup>;
  emit_move(decoder, handler.chosen(), outputs, inputs).immediate = bits;
}

void decode_move(Decoder& decoder) {
  const auto type = decoder.modifiers().take_type();
  const std::size_t lanes = decoder.modifiers().take_vector();
  const auto bits = 8 * ptx::size_of_type(type) * lanes;
  const auto parts = [&](const ptx::Operand& operand) {
    if (operand.kind == ptx::Operand::Kind::vector) return operand.items.size();
    return type == ".b128" ? 2 : lanes;
  };
  const auto& to = decoder.operand(0);
  const auto& from = decoder.operand(1);
  if (type.empty() || bits > 256 || parts(to) * parts(from) == 0) decoder.refuse();
  const auto kind = parts(from) == 2 && type == ".b64" && lanes == 1 ? Kind::f32 : kind_named(type);
  const auto inputs = decoder.inputs(from, parts(from), kind);
  const auto outputs = decoder.outputs(to, parts(to));
  if (inputs.size() + outputs.size() > 2 &&
      (bits < 16 || bits > 64 * std::min(inputs.size(), outputs.size())))
    decoder.refuse();
  emit_regrouping(decoder, outputs, inputs, bits);
}

void decode_address_conversion(Decoder& decoder) {
  const auto window = window_base(decoder.modifiers().take_space());
  const auto shift = decoder.modifiers().take(".to") ? -window : window;
  if (!decoder.modifiers().take(".u64")) decoder.refuse();
  const auto output = decoder.output(decoder.operand(0));
  const auto address = decoder.input(decoder.operand(1));
  if (shift == 0) {
    emit_move(decoder, vectorized<move_one>.chosen(), {output}, {address});
  } else {
    decoder.emit(offset_handler(), {output}, {address, decoder.constant(shift)}).spread =
        Spread::whole;
  }
}

void decode_space_test(Decoder& decoder) {
  if (ptx::has_modifier(decoder.source(), ".shared") ||
      ptx::has_modifier(decoder.source(), ".shared::cta"))
    return decode_own_shared_test(decoder);
  // The window of a kernel's parameters lies within global memory.
  const auto is_in = [](U64 address, Space space) {
    const auto actual = space_of(address);
    return actual == space || (space == Space::global && actual == Space::parameter);
  };
  decoder
      .emit(handler_of(is_in), {decoder.output(decoder.operand(0))},
            {decoder.input(decoder.operand(1)),
             decoder.constant(to_bits(decoder.modifiers().take_space()))})
      .spread = Spread::whole;
}

}  // namespace cukiln::detail::emulator
