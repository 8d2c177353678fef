#include "emulator/matrices/accumulators.hpp"

#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {

void await_accumulators(Warp& warp, const Instruction& step, Lanes lanes) {
  step.inner(warp, step, lanes);
  auto& frame = warp.frame();
  frame.awaited_groups.resize(frame.function->registers);
  for (int i = 0; i < step.outputs; ++i)
    frame.awaited_groups[step.operands[i]] = warp.counts().committed_products + 1;
}

void watch_accumulators(Warp& warp, const Instruction& instruction, Lanes lanes) {
  if (lanes == 0 || instruction.run == await_accumulators) return;
  auto& awaited = warp.frame().awaited_groups;
  std::uint32_t group = 0;
  for (int i = 0; i < instruction.inputs; ++i) {
    if (const auto slot = instruction.operands[instruction.outputs + i]; is_register(slot))
      group = std::max(group, awaited[slot]);
  }
  if (group != 0 && instruction.spread != Spread::moves) {
    const bool is_committed = group <= warp.counts().committed_products;
    fail_in(
        warp, first_of(lanes),
        {.code = code::data_race,
         .message = "this uses a result of wgmma that has not been waited for",
         .fix = is_committed ? "run wgmma.wait_group first, with a count that takes in its group"
                             : "run wgmma.commit_group and wgmma.wait_group first"});
  }
  for (int i = 0; i < instruction.outputs; ++i) awaited[instruction.operands[i]] = group;
}

void release_accumulators(Frame& frame, std::uint32_t groups) {
  auto& awaited = frame.awaited_groups;
  std::replace_if(
      awaited.begin(), awaited.end(), [groups](auto group) { return group <= groups; }, 0);
  if (std::all_of(awaited.begin(), awaited.end(), [](auto group) { return group == 0; }))
    awaited.clear();
}

}  // namespace cukiln::detail::emulator
