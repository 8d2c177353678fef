#include "emulator/decode/data_flow.hpp"

#include <algorithm>

#include "emulator/decode/layout.hpp"

namespace cukiln::detail::emulator {
namespace {

using Positions = std::vector<std::size_t>;

template <class Visit>
void for_each_input(const Instruction& instruction, const Visit& visit) {
  if (is_register(instruction.guard)) visit(instruction.guard);
  for (int i = 0; i < instruction.inputs; ++i) {
    if (const auto slot = instruction.operands[instruction.outputs + i]; is_register(slot))
      visit(slot);
  }
}

std::vector<Positions> predecessors_of(const std::vector<Instruction>& code,
                                       const Positions& blocks) {
  std::vector<Positions> predecessors(blocks.back() + 1);
  for (std::size_t i = 0; i < code.size(); ++i) {
    const auto& last = code[i];
    if (last.flow == Instruction::Flow::branch)
      predecessors[blocks[last.immediate]].push_back(blocks[i]);
    if (i + 1 < code.size() && blocks[i + 1] != blocks[i] &&
        (last.flow == Instruction::Flow::next || last.guard != no_slot))
      predecessors[blocks[i + 1]].push_back(blocks[i]);
  }
  return predecessors;
}

struct RegisterUses {
  Positions writing_blocks;
  Positions exposed_reads;  // With no write before them in their block.
};

std::vector<RegisterUses> uses_of(const std::vector<Instruction>& code, const Positions& blocks,
                                  std::uint32_t registers) {
  std::vector<RegisterUses> uses(registers);
  for (std::size_t i = 0; i < code.size(); ++i) {
    for_each_input(code[i], [&](Slot slot) {
      auto& [writing, exposed] = uses[slot];
      if (writing.empty() || writing.back() != blocks[i]) exposed.push_back(i);
    });
    for (int output = 0; output < code[i].outputs && code[i].guard == no_slot; ++output)
      uses[code[i].operands[output]].writing_blocks.push_back(blocks[i]);
  }
  return uses;
}

/// For each instruction, the last one of the innermost loop around it; 0 outside any.
Positions loop_ends(const std::vector<Instruction>& code) {
  Positions last_jump_to(code.size());
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i].flow == Instruction::Flow::branch && code[i].immediate <= i)
      last_jump_to[code[i].immediate] = i;
  }
  Positions ends(code.size());
  Positions open;
  for (std::size_t i = 0; i < code.size(); ++i) {
    while (!open.empty() && open.back() < i) open.pop_back();
    if (last_jump_to[i] != 0) open.push_back(last_jump_to[i]);
    if (!open.empty()) ends[i] = open.back();
  }
  return ends;
}

/// The registers that those in `pending` are computed from, themselves included.
std::vector<bool> sources_of(std::vector<Slot> pending, const std::vector<Instruction>& code,
                             const std::vector<Positions>& writers) {
  std::vector<bool> found(writers.size());
  while (!pending.empty()) {
    const auto slot = pending.back();
    pending.pop_back();
    if (!is_register(slot) || found[slot]) continue;
    found[slot] = true;
    for (const auto writer : writers[slot]) {
      if (code[writer].spread != Spread::accesses)
        for_each_input(code[writer], [&pending](Slot input) { pending.push_back(input); });
    }
  }
  return found;
}

}  // namespace

void find_blind_atomics(std::vector<Instruction>& code, std::uint32_t registers) {
  std::vector<bool> is_read(registers);
  for (const auto& one : code) for_each_input(one, [&](Slot slot) { is_read[slot] = true; });
  for (auto& one : code) {
    one.access.is_blind = one.access.kind == Access::Kind::atomic &&
                          std::none_of(one.operands.begin(), one.operands.begin() + one.outputs,
                                       [&](Slot slot) { return is_read[slot]; });
  }
}

void mark_unset_registers(std::vector<Instruction>& code, std::uint32_t registers) {
  const auto blocks = number_blocks(code);
  const auto predecessors = predecessors_of(code, blocks);
  const auto uses = uses_of(code, blocks, registers);
  std::vector<Instruction> marks;
  std::vector<Slot> closed_for(predecessors.size(), no_slot);
  for (Slot slot = 0; slot < registers; ++slot) {
    for (const auto block : uses[slot].writing_blocks) closed_for[block] = slot;
    const auto is_reached_unset = [&](std::size_t read) {
      for (Positions pending{blocks[read]}; !pending.empty();) {
        const auto block = pending.back();
        pending.pop_back();
        if (block == 0) return true;
        for (const auto earlier : predecessors[block]) {
          if (std::exchange(closed_for[earlier], slot) != slot) pending.push_back(earlier);
        }
      }
      return false;
    };
    const auto& reads = uses[slot].exposed_reads;
    if (const auto read = std::find_if(reads.begin(), reads.end(), is_reached_unset);
        read != reads.end())
      marks.push_back(
          {.outputs = 1, .spread = Spread::unset, .site = code[*read].site, .operands = {slot}});
  }
  for (auto& instruction : code) {
    if (instruction.flow == Instruction::Flow::branch) instruction.immediate += marks.size();
  }
  code.insert(code.begin(), marks.begin(), marks.end());
}

void find_volatile_data(std::vector<Instruction>& code, std::uint32_t registers) {
  const auto is_volatile_read = [](const Instruction& instruction) {
    return instruction.access.is_volatile && instruction.access.kind == Access::Kind::read;
  };
  if (std::none_of(code.begin(), code.end(), is_volatile_read)) return;
  const auto ends = loop_ends(code);
  std::vector<Positions> writers(registers);
  std::vector<Slot> stored;
  std::vector<Slot> loop_tests;
  for (std::size_t i = 0; i < code.size(); ++i) {
    const auto& one = code[i];
    for (int output = 0; output < one.outputs; ++output) writers[one.operands[output]].push_back(i);
    if (one.spread == Spread::accesses && one.access.space != Space::parameter) {
      const auto* inputs = one.operands.data() + one.outputs;
      stored.insert(stored.end(), inputs + 1, inputs + one.inputs);
    }
    const bool may_end_loop =
        one.flow == Instruction::Flow::end ||
        (one.flow == Instruction::Flow::branch && (one.immediate <= i || one.immediate > ends[i]));
    if (ends[i] != 0 && may_end_loop) loop_tests.push_back(one.guard);
  }
  const auto is_stored = sources_of(stored, code, writers);
  const auto ends_loop = sources_of(loop_tests, code, writers);
  for (auto& read : code) {
    if (!is_volatile_read(read)) continue;
    const auto any_in = [&read](const std::vector<bool>& set) {
      return std::any_of(read.operands.begin(), read.operands.begin() + read.outputs,
                         [&set](Slot slot) { return set[slot]; });
    };
    read.access.is_volatile = any_in(is_stored) && !any_in(ends_loop);
  }
}

}  // namespace cukiln::detail::emulator
