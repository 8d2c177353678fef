#include "emulator/instructions/families.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

void come_to_barrier(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto& barriers = warp.input(self, 0);
  while (lanes != 0) {
    const int first = first_of(lanes);
    const auto barrier = static_cast<U32>(barriers[first]);
    const auto threads = static_cast<U32>(warp.input(self, 1)[first]);
    if (barrier >= Warp::barrier_count || threads % warp_size != 0) {
      fail_in(warp, first,
              {.code = code::kernel_fault,
               .message = fmt::format("there is no barrier {} for {} threads", barrier, threads),
               .fix = "use barriers 0 to 15, and a multiple of 32 threads"});
    }
    const Lanes alike =
        is_register(self.operands[self.outputs]) ? lanes_holding(barriers, lanes, barrier) : lanes;
    lanes &= ~alike;
    warp.wait_at_barrier(alike, static_cast<int>(barrier));
  }
}

}  // namespace

void decode_barrier(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  if (modifiers.take(".warp")) return decode_warp_barrier(decoder);
  if (modifiers.take(".cluster")) return decode_cluster_barrier(decoder);
  const bool is_aligned = modifiers.take(".aligned") || decoder.opcode() == "bar";
  modifiers.take_any({".cta", ".sync", ".u32", ".pred"});
  const bool reduces = modifiers.take(".red");
  const auto use = modifiers.take(".arrive") ? BarrierUse::arrive
                   : !reduces                ? BarrierUse::wait
                   : modifiers.take(".popc") ? BarrierUse::count
                   : modifiers.take(".and")  ? BarrierUse::all
                                             : BarrierUse::any;
  modifiers.take(".or");
  const std::size_t first = reduces ? 1 : 0;
  const bool has_count = decoder.operand_count() == (reduces ? 4 : 2);
  Decoder::Slots inputs{
      decoder.input(decoder.operand(first)),
      has_count ? decoder.input(decoder.operand(first + 1)) : decoder.constant(0)};
  Decoder::Slots outputs;
  if (reduces) {
    inputs.push_back(decoder.input(decoder.operand(has_count ? 3 : 2), Kind::predicate));
    outputs.push_back(decoder.output(decoder.operand(0)));
  }
  auto& instruction = decoder.emit(come_to_barrier, outputs, inputs);
  instruction.immediate = to_bits(use);
  instruction.is_aligned = is_aligned;
}

}  // namespace cukiln::detail::emulator
