#include "emulator/decode/layout.hpp"

#include <algorithm>
#include <numeric>

namespace cukiln::detail::emulator {
namespace {

using Flow = Instruction::Flow;
using Indices = std::vector<std::size_t>;
constexpr std::size_t nowhere = SIZE_MAX;

struct BasicBlock {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t taken = nowhere;
  std::size_t fallthrough = nowhere;
};

std::vector<BasicBlock> split_into_blocks(const std::vector<Instruction>& code) {
  const auto numbers = number_blocks(code);
  std::vector<BasicBlock> blocks(numbers.back() + 1);
  for (std::size_t i = code.size(); i-- > 0;) blocks[numbers[i]].begin = i;
  for (std::size_t i = 0; i < code.size(); ++i) blocks[numbers[i]].end = i + 1;
  for (auto& block : blocks) {
    const auto& last = code[block.end - 1];
    if (last.flow == Flow::branch) block.taken = numbers[last.immediate];
    if (last.flow == Flow::next || last.guard != no_slot) block.fallthrough = numbers[block.end];
  }
  return blocks;
}

/// The reachable blocks, each before its successors except along a loop's back edge.
Indices reverse_postorder(const std::vector<BasicBlock>& blocks) {
  Indices order;
  std::vector<bool> seen(blocks.size());
  seen[0] = true;
  for (Indices path{0}; !path.empty();) {
    const auto& block = blocks[path.back()];
    const auto is_new = [&seen](std::size_t next) { return next != nowhere && !seen[next]; };
    const auto next = is_new(block.taken) ? block.taken : block.fallthrough;
    if (is_new(next)) {
      seen[next] = true;
      path.push_back(next);
    } else {
      order.push_back(path.back());
      path.pop_back();
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

/// For each block, the header of the innermost loop around it. All are given by their rank in
/// `order`. Inner loops are found first, and then stand for their blocks.
Indices find_loops(const std::vector<BasicBlock>& blocks, const Indices& order) {
  Indices rank(blocks.size());
  for (std::size_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  std::vector<Indices> predecessors(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (const auto next : {blocks[order[i]].taken, blocks[order[i]].fallthrough}) {
      if (next != nowhere) predecessors[rank[next]].push_back(i);
    }
  }
  Indices header_of(order.size(), nowhere);
  Indices outermost(order.size());
  std::iota(outermost.begin(), outermost.end(), 0);
  for (auto header = order.size(); header-- > 0;) {
    for (auto pending = predecessors[header]; !pending.empty();) {
      auto member = pending.back();
      pending.pop_back();
      while (outermost[member] != member) member = outermost[member] = outermost[outermost[member]];
      if (member <= header) continue;
      header_of[member] = outermost[member] = header;
      pending.insert(pending.end(), predecessors[member].begin(), predecessors[member].end());
    }
  }
  return header_of;
}

Indices order_with_whole_loops(const std::vector<BasicBlock>& blocks) {
  const auto order = reverse_postorder(blocks);
  const auto header_of = find_loops(blocks, order);
  std::vector<Indices> members(order.size());  // Last first, like `pending`.
  Indices pending;
  for (auto i = order.size(); i-- > 0;)
    (header_of[i] == nowhere ? pending : members[header_of[i]]).push_back(i);
  Indices result;
  while (!pending.empty()) {
    const auto next = pending.back();
    pending.pop_back();
    result.push_back(order[next]);
    pending.insert(pending.end(), members[next].begin(), members[next].end());
  }
  return result;
}

}  // namespace

Indices number_blocks(const std::vector<Instruction>& code) {
  Indices starts(code.size() + 1);
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i].flow != Flow::next) starts[i + 1] = 1;
    if (code[i].flow == Flow::branch) starts[code[i].immediate] = 1;
  }
  starts.front() = 0;
  starts.pop_back();
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

std::vector<Instruction> lay_out(const std::vector<Instruction>& code, Handler jump) {
  const auto blocks = split_into_blocks(code);
  const auto order = order_with_whole_loops(blocks);
  std::vector<Instruction> result;
  Indices moved_to(code.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const auto& block = blocks[order[i]];
    moved_to[block.begin] = result.size();
    result.insert(result.end(), code.begin() + block.begin, code.begin() + block.end);
    if (block.fallthrough != nowhere &&
        (i + 1 == order.size() || order[i + 1] != block.fallthrough)) {
      result.push_back(
          {.run = jump, .flow = Flow::branch, .site = result.back().site, .immediate = block.end});
    }
  }
  for (auto& instruction : result) {
    if (instruction.flow == Flow::branch) instruction.immediate = moved_to[instruction.immediate];
  }
  return result;
}

}  // namespace cukiln::detail::emulator
