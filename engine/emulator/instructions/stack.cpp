// alloca. Its room follows a frame's local variables, and is as large as a GPU's stack.
#include "diagnostics/text.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

/// Its inputs are the room that is taken and the size, and its outputs the address and the room
/// that is taken then. `immediate` is the alignment.
void allocate_on_stack(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto& frame = warp.frame();
  const auto& function = *frame.function;
  const U64 start =
      bay_base(frame_bay(frame.depth, true)) + function.local_skew + function.local_bytes;
  const U64 room = frame.local_bytes - function.local_bytes;
  for_each(lanes, [&](int lane) {
    const auto address =
        round_up(start + static_cast<U32>(warp.input(self, 0)[lane]), self.immediate);
    const auto wanted = warp.input(self, 1)[lane];
    if (wanted > room || address - start + wanted > room) {
      fail_in(warp, lane,
              {.code = code::stack_overflow,
               .message = fmt::format(
                   "the stack overflows: alloca asks for {} after {}, and a thread has {}",
                   counted(wanted, "byte"), address - start, room),
               .fix = "allocate less, or raise DeviceLimits::stack_bytes (--stack)"});
    }
    warp.output(self, 0)[lane] = address;
    warp.output(self, 1)[lane] = address - start + wanted;
  });
}

}  // namespace

void decode_stack_allocation(Decoder& decoder) {
  if (decoder.modifiers().take_type() != ".u64") decoder.refuse();
  const auto taken = decoder.stack_pointer();
  decoder
      .emit(allocate_on_stack, {decoder.output(decoder.operand(0)), taken},
            {taken, decoder.input(decoder.operand(1))})
      .immediate = std::max<U64>(decoder.operand_count() > 2 ? decoder.operand(2).bits : 0, 8);
}

void decode_stack_save(Decoder& decoder) {
  decoder.modifiers().take_type();
  emit_regrouping(decoder, {decoder.output(decoder.operand(0))}, {decoder.stack_pointer()}, 64);
}

void decode_stack_restore(Decoder& decoder) {
  decoder.modifiers().take_type();
  emit_regrouping(decoder, {decoder.stack_pointer()}, {decoder.input(decoder.operand(0))}, 64);
}

}  // namespace cukiln::detail::emulator
