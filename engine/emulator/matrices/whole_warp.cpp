#include "emulator/matrices/whole_warp.hpp"

#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

void meet_for_matrix(Meeting&) {}

/// `immediate` says whether it orders memory.
void join_lanes(Warp& warp, const Instruction& self, Lanes lanes) {
  if (lanes != all_lanes) {
    if (warp.live() != all_lanes) require_whole_warp(warp, warp.live());
    return warp.meet(lanes, warp.input(self, 0), meet_for_matrix);
  }
  if (auto* checks = warp.block().checks(); checks != nullptr && self.immediate != 0)
    checks->races.ordering().synchronize_warp(static_cast<int>(warp.index()), lanes);
}

void gather_taints(RegisterTaints& taints, const Instruction& self, const Row& codes) {
  std::array<Taint, warp_size> gathered{};
  for (int lane = 0; lane < warp_size; ++lane) {
    for (const int half : {0, 1}) {
      const auto code = static_cast<U8>(codes[lane] >> 8 * half);
      const auto taint = taints.at(self.operands[1 + (code >> 6)], code >> 1 & 31);
      gathered[lane].add(taint, (taint.bits >> 16 * (code & 1) & 0xFFFF) << 16 * half);
    }
  }
  for (int lane = 0; lane < warp_size; ++lane) taints.set(self.operands[0], lane, gathered[lane]);
}

/// The last input has the codes.
void gather_halves(Warp& warp, const Instruction& self, Lanes lanes) {
  require_whole_warp(warp, lanes);
  std::array<const U64*, 4> inputs{};
  for (std::size_t i = 0; i + 1 < self.inputs; ++i) inputs[i] = warp.input(self, i).data();
  const auto& codes = warp.input(self, self.inputs - 1);
  const auto half_at = [&inputs](U8 code) {
    return inputs[code >> 6][code >> 1 & 31] >> 16 * (code & 1) & 0xFFFF;
  };
  if (auto& taints = warp.frame().taints; taints.had_any()) gather_taints(taints, self, codes);
  warp.output(self, 0) =
      row_of([&](int lane) { return half_at(codes[lane]) | half_at(codes[lane] >> 8) << 16; });
}

void repeat_lanes(Warp& warp, const Instruction& self, Lanes lanes) {
  require_whole_warp(warp, lanes);
  const auto last = static_cast<int>(self.immediate) - 1;
  warp.output(self, 0) = row_of([&](int lane) { return warp.input(self, 0)[lane & last]; });
  auto& taints = warp.frame().taints;
  for (int lane = 0; lane < warp_size && taints.had_any(); ++lane)
    taints.set(self.operands[0], lane, taints.at(self.operands[1], lane & last));
}

}  // namespace

void require_whole_warp(const Warp& warp, Lanes lanes) {
  if (lanes == all_lanes) [[likely]]
    return;
  fail_in(
      warp, first_of(lanes),
      {.code = code::divergent_barrier,
       .message = fmt::format(
           "all 32 lanes of a warp must run this together, and only those in {:#010x} do", lanes),
       .fix = "use whole warps, and let all their lanes take the same path to it"});
}

void emit_warp_meeting(Decoder& decoder, bool orders_memory) {
  auto& instruction = decoder.emit(join_lanes, {}, {decoder.constant(all_lanes)});
  instruction.spread = Spread::meets;
  instruction.immediate = orders_memory ? 1 : 0;
}

void emit_gather(Decoder& decoder, Slot output, Decoder::Slots inputs, const Row& codes) {
  inputs.push_back(decoder.constant(codes));
  decoder.emit(gather_halves, {output}, inputs).spread = Spread::matrices;
}

Slot emit_repeated_lanes(Decoder& decoder, Slot input, int count) {
  if (count == warp_size) return input;
  auto& instruction = decoder.emit(repeat_lanes, {decoder.temporary()}, {input});
  instruction.spread = Spread::matrices;
  instruction.immediate = count;
  return instruction.operands[0];
}

}  // namespace cukiln::detail::emulator
