// ldmatrix, stmatrix and movmatrix. A lane moves one row of 16 bytes, as an ordinary access, and
// the rows are dealt out among the lanes.
#include "emulator/instructions/families.hpp"
#include "emulator/matrices/whole_warp.hpp"

namespace cukiln::detail::emulator {
namespace {

struct MatrixMove {
  int count;
  bool transposes;
  Access access;
  Decoder::Address rows;
};

/// The lanes that give no address do what the first ones do.
MatrixMove begin_matrix_move(Decoder& decoder, Access::Kind kind, const ptx::Operand& address) {
  auto& modifiers = decoder.modifiers();
  modifiers.take_any({".sync", ".aligned", ".m8n8", ".b16"});
  const auto count = modifiers.take_any({".x1", ".x2", ".x4"});
  MatrixMove move{count.empty() ? 0 : count[2] - '0',
                  modifiers.take(".trans"),
                  {.space = modifiers.take_space(), .kind = kind, .bytes = 16},
                  {}};
  if (move.count == 0 || !modifiers.empty()) decoder.refuse();
  emit_warp_meeting(decoder, true);
  move.rows = decoder.address(address, move.access.space);
  move.rows.base = emit_repeated_lanes(decoder, move.rows.base, 8 * move.count);
  return move;
}

/// Element (row, column) of an 8 x 8 matrix, in a register of the whole warp.
HalfWord in_fragment(int input, int row, int column, bool transposes) {
  if (transposes) std::swap(row, column);
  return {input, 4 * row + column / 2, column % 2};
}

}  // namespace

void decode_matrix_load(Decoder& decoder) {
  const auto move = begin_matrix_move(decoder, Access::Kind::read, decoder.operand(1));
  const auto words = decoder.temporaries(4);
  emit_load(decoder, move.access, words, move.rows);
  const auto outputs = decoder.outputs(decoder.operand(0), move.count);
  for (int matrix = 0; matrix < move.count; ++matrix) {
    emit_gather(decoder, outputs[matrix], words, [&](int lane, int half) {
      int row = lane / 4;
      int column = lane % 4 * 2 + half;
      if (move.transposes) std::swap(row, column);
      return HalfWord{column / 2, 8 * matrix + row, column % 2};
    });
  }
}

void decode_matrix_store(Decoder& decoder) {
  const auto move = begin_matrix_move(decoder, Access::Kind::write, decoder.operand(0));
  const auto inputs = decoder.inputs(decoder.operand(1), move.count);
  const auto words = decoder.temporaries(4);
  for (int word = 0; word < 4; ++word) {
    emit_gather(decoder, words[word], inputs, [&](int lane, int half) {
      return in_fragment(lane / 8 % move.count, lane % 8, 2 * word + half, move.transposes);
    });
  }
  emit_store(decoder, move.access, move.rows, words);
  emit_warp_meeting(decoder, true);
}

void decode_matrix_transpose(Decoder& decoder) {
  decoder.modifiers().take_any({".sync", ".aligned", ".m8n8", ".trans", ".b16"});
  emit_warp_meeting(decoder, false);
  emit_gather(
      decoder, decoder.output(decoder.operand(0)), {decoder.input(decoder.operand(1))},
      [](int lane, int half) { return in_fragment(0, lane / 4, lane % 4 * 2 + half, true); });
}

}  // namespace cukiln::detail::emulator
