#include "emulator/decode/spread.hpp"

#include "diagnostics/text.hpp"

namespace cukiln::detail::emulator {
namespace {

bool is_integer(Kind kind) {
  return kind >= Kind::b8 && kind <= Kind::b64;
}

bool is_pair(Kind kind) {
  return kind == Kind::b16x2 || kind == Kind::f16x2 || kind == Kind::bf16x2;
}

/// How many of its inputs it only moves, picks from or masks.
std::uint8_t moved_inputs(std::string_view opcode, const Form& form, Mode mode) {
  if (is_listed(opcode, "and or selp slct prmt bfi shf")) return 2;
  const bool extends = opcode == "cvt" && !mode.sat && form.inputs.size() == 1 &&
                       is_integer(form.inputs[0]) && is_integer(form.outputs[0]);
  return extends || is_listed(opcode, "shl shr bfe szext") ? 1 : 0;
}

}  // namespace

void set_spread(Instruction& instruction, const Form& form, const Decoder& decoder) {
  const auto opcode = decoder.opcode();
  const auto all_are = [&form](auto is) {
    return form.outputs.size() == 1 && is(form.outputs[0]) &&
           std::all_of(form.inputs.begin(), form.inputs.end(), is);
  };
  auto& spread = instruction.spread = Spread::whole;
  instruction.moved = moved_inputs(opcode, form, instruction.mode);
  if (instruction.moved > 0) {
    // A compiler copies a struct by whole bytes.
    const auto count =
        decoder.value_of(instruction.operands[instruction.outputs + instruction.inputs - 1]);
    const bool is_shift = is_listed(opcode, "shl shr shf") && count.value_or(1) % 8 != 0;
    spread = is_shift ? Spread::shifts : Spread::moves;
  } else if (is_listed(opcode, "xor not lop3")) {
    spread = Spread::bitwise;
  } else if (all_are(is_pair)) {
    spread = Spread::halves;
  } else if (opcode == "cvt" && form.inputs.size() == 2 && is_pair(form.outputs[0])) {
    spread = Spread::packs;
  } else if (all_are(is_integer) && is_listed(opcode, "add sub neg mul mad") &&
             !instruction.mode.sat && !contains(form.spelling, ".hi")) {
    spread = Spread::upward;
  }
}

}  // namespace cukiln::detail::emulator
