#pragma once

#include "emulator/decode/decoder.hpp"

/// For instructions that all 32 lanes run together. Each is decoded to a meeting and then to steps,
/// between which nothing else of the block runs.
namespace cukiln::detail::emulator {

/// With `orders_memory`, it counts as a __syncwarp: the lanes are then in step on a GPU too.
void emit_warp_meeting(Decoder& decoder, bool orders_memory);
/// For a step. Lanes may have met at different instructions.
void require_whole_warp(const Warp& warp, Lanes lanes);

template <class ValueOf>
Row row_of(const ValueOf& value_of) {
  Row row;
  for (int lane = 0; lane < warp_size; ++lane) row[lane] = value_of(lane);
  return row;
}

/// 16 bits of one lane's register.
struct HalfWord {
  int input;
  int lane;
  int half;

  U64 code() const { return input << 6 | lane << 1 | half; }
};

void emit_gather(Decoder& decoder, Slot output, Decoder::Slots inputs, const Row& codes);

/// Gives each half of the output, in each lane, the half that `source_of(lane, half)` names among
/// up to four inputs.
template <class SourceOf>
void emit_gather(Decoder& decoder, Slot output, const Decoder::Slots& inputs,
                 const SourceOf& source_of) {
  const Row codes =
      row_of([&](int lane) { return source_of(lane, 0).code() | source_of(lane, 1).code() << 8; });
  emit_gather(decoder, output, inputs, codes);
}

/// A value in which the first `count` lanes of `input` are repeated.
Slot emit_repeated_lanes(Decoder& decoder, Slot input, int count);

}  // namespace cukiln::detail::emulator
