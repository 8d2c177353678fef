#include <algorithm>
#include <queue>

#include "emulator/decode/layout.hpp"

namespace cukiln::detail::emulator {
namespace {

struct LiveRange {
  std::size_t first = SIZE_MAX;
  std::size_t last = 0;
  bool is_brief = false;  // It is written before it is read, all within one basic block.
};

/// Inputs come before outputs.
template <class Visit>
void for_each_register(Instruction& instruction, const Visit& visit) {
  if (instruction.guard != no_slot && is_register(instruction.guard))
    visit(instruction.guard, false);
  for (int i = instruction.outputs + instruction.inputs; i-- > 0;) {
    if (is_register(instruction.operands[i]))
      visit(instruction.operands[i], i < instruction.outputs);
  }
}

/// For each instruction, the first and last one of the outermost loop around it, or else itself.
std::vector<std::pair<std::size_t, std::size_t>> outermost_loops(
    const std::vector<Instruction>& code) {
  std::vector<std::size_t> last_jump_to(code.size());
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i].flow == Instruction::Flow::branch) last_jump_to[code[i].immediate] = i;
  }
  std::vector<std::pair<std::size_t, std::size_t>> loops;
  while (loops.size() < code.size()) {
    const auto first = loops.size();
    auto last = first;
    for (auto i = first; i <= last; ++i) last = std::max(last, last_jump_to[i]);
    loops.resize(last + 1, {first, last});
  }
  return loops;
}

std::vector<LiveRange> lives_of(std::vector<Instruction>& code, std::uint32_t registers) {
  const auto blocks = number_blocks(code);
  std::vector<LiveRange> lives(registers);
  for (std::size_t i = 0; i < code.size(); ++i) {
    for_each_register(code[i], [&](Slot slot, bool is_output) {
      auto& life = lives[slot];
      if (life.first == SIZE_MAX) life = {i, i, is_output && code[i].guard == no_slot};
      life.last = i;
      life.is_brief = life.is_brief && blocks[i] == blocks[life.first];
    });
  }
  const auto loops = outermost_loops(code);
  for (auto& life : lives) {
    if (life.first != SIZE_MAX && !life.is_brief)
      life = {loops[life.first].first, loops[life.last].second};
  }
  return lives;
}

}  // namespace

std::uint32_t share_registers(std::vector<Instruction>& code, std::uint32_t registers) {
  const auto lives = lives_of(code, registers);
  std::vector<Slot> by_birth;
  for (Slot slot = 0; slot < registers; ++slot) {
    if (lives[slot].first != SIZE_MAX) by_birth.push_back(slot);
  }
  std::stable_sort(by_birth.begin(), by_birth.end(),
                   [&lives](Slot a, Slot b) { return lives[a].first < lives[b].first; });

  using Tenancy = std::pair<std::size_t, Slot>;  // Its last instruction, and the row.
  std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>> rows;
  std::vector<Slot> row_of(registers);
  for (const Slot slot : by_birth) {
    const bool is_vacant = !rows.empty() && rows.top().first < lives[slot].first;
    row_of[slot] = is_vacant ? rows.top().second : rows.size();
    if (is_vacant) rows.pop();
    rows.emplace(lives[slot].last, row_of[slot]);
  }
  for (auto& instruction : code)
    for_each_register(instruction, [&row_of](Slot& slot, bool) { slot = row_of[slot]; });
  return rows.size();
}

}  // namespace cukiln::detail::emulator
