#include "ptx/checks/accesses.hpp"

#include <algorithm>
#include <bit>

#include "diagnostics/text.hpp"
#include "ptx/checks/body.hpp"

namespace cukiln::detail::ptx {
namespace {

/// 0 if it is not known.
std::uint32_t bytes_moved(const Instruction& instruction) {
  std::uint64_t lanes = 1;
  std::uint64_t size = 0;
  for (const auto modifier : instruction.modifiers) {
    if (is_listed(modifier, ".v2 .v4 .v8")) lanes = modifier[2] - '0';
    if (modifier.size() > 2 && contains("bsuf", modifier.substr(1, 1)) &&
        (is_digit(modifier[2]) || modifier.starts_with(".bf16")))
      size = size_of_type(modifier);
  }
  return static_cast<std::uint32_t>(lanes * size);
}

void add_access(Accesses& all, const Operand& address, std::string_view space, Action action,
                std::uint32_t bytes, std::uint32_t alignment, AccessExtent extent = {}) {
  const bool is_plain = address.kind == Operand::Kind::address && address.items.size() == 1 &&
                        address.items[0].suffix.empty() &&
                        (address.items[0].kind == Operand::Kind::name ||
                         address.items[0].kind == Operand::Kind::integer);
  const bool is_of_cluster = space == ".shared::cluster";
  if (is_plain && std::has_single_bit(alignment) && alignment <= 32) {
    all.checked.push_back({address.items.data(), is_of_cluster ? ".shared" : space, action, bytes,
                           alignment, extent, is_of_cluster});
  } else {
    all.has_unchecked = true;
  }
}

/// A copy names two: its target's, and then its source's. Empty if there are not so many.
std::string_view nth_state_space(const Instruction& instruction, int index) {
  for (const auto modifier : instruction.modifiers) {
    const auto space = modifier.substr(0, modifier.find(':'));
    if (is_listed(space, ".global .shared .const .local .param") && index-- == 0)
      return modifier == ".shared::cluster" ? modifier : space;
  }
  return {};
}

const Operand* address_among(const Instruction& instruction) {
  const auto& operands = instruction.operands;
  const auto found = std::find_if(operands.begin(), operands.end(), [](const Operand& operand) {
    return operand.kind == Operand::Kind::address;
  });
  return found != operands.end() ? &*found : nullptr;
}

/// With a fourth operand, the source may be read in part or not at all.
void add_copy(Accesses& all, const Instruction& copy) {
  const auto& operands = copy.operands;
  const auto bytes = static_cast<std::uint32_t>(operands[2].bits);
  const bool reads_all = operands.size() == (has_modifier(copy, ".L2::cache_hint") ? 4 : 3);
  add_access(all, operands[0], ".shared", Action::write, bytes, bytes);
  add_access(all, operands[1], ".global", Action::read, bytes, bytes,
             reads_all ? AccessExtent{} : AccessExtent{AccessExtent::Way::given, &operands[3]});
}

/// Only a tensor map knows how much a copy of a tensor moves.
void add_bulk_copy(Accesses& all, const Instruction& copy) {
  const auto& operands = copy.operands;
  const auto to = nth_state_space(copy, 0);
  const auto from = nth_state_space(copy, 1);
  const bool is_of_tensor = has_modifier(copy, ".tensor");
  all.has_unchecked = is_of_tensor || from.empty() || operands.size() < 3;
  if (!all.has_unchecked) {
    const AccessExtent size{AccessExtent::Way::given, &operands[2]};
    const auto update = has_modifier(copy, ".reduce") ? Action::atomic : Action::write;
    add_access(all, operands[0], to, update, 16, 16, size);
    add_access(all, operands[1], from, Action::read, 16, 16, size);
  }
  const std::size_t barrier = is_of_tensor ? 2 : 3;
  if (!to.empty() && barrier < operands.size() && operands[barrier].kind == Operand::Kind::address)
    add_access(all, operands[barrier], to, Action::atomic, 8, 8);
}

/// Each of the first lanes gives one row of 16 bytes.
void add_matrix_rows(Accesses& all, const Instruction& transfer, const Operand& address) {
  const std::uint32_t matrices = has_modifier(transfer, ".x4")   ? 4
                                 : has_modifier(transfer, ".x2") ? 2
                                                                 : 1;
  const std::uint32_t rows = has_modifier(transfer, ".m16n16") ? 16 : 8;
  add_access(all, address, state_space_of(transfer),
             transfer.opcode == "ldmatrix" ? Action::read : Action::write, 16, 16,
             {.way = AccessExtent::Way::rows, .count = matrices * rows});
}

std::uint32_t bits_of_element(const Instruction& instruction) {
  const auto type = instruction.modifiers.back();
  if (type == ".b1") return 1;
  if (type == ".s4" || type == ".u4") return 4;
  return type == ".tf32" ? 32 : 8 * static_cast<std::uint32_t>(size_of_type(type));
}

/// From the first element of the matrix to its last.
void add_fragment(Accesses& all, const Instruction& transfer, const Operand& address) {
  const auto& words = transfer.modifiers;
  const auto shape = std::find_if(words.begin(), words.end(), [](std::string_view word) {
    return word.size() > 2 && word.starts_with(".m") && is_digit(word[2]);
  });
  const auto size = [&](char letter) -> std::uint32_t {
    const auto rest = shape != words.end() ? shape->substr(shape->find(letter) + 1) : "";
    return parse_count(rest.substr(0, rest.find_first_of("nk")));
  };
  auto rows = size(has_modifier(transfer, ".b") ? 'k' : 'm');
  auto columns = size(has_modifier(transfer, ".a") ? 'k' : 'n');
  if (has_modifier(transfer, ".col")) std::swap(rows, columns);
  const auto bits = bits_of_element(transfer);
  const bool has_stride = transfer.operands.size() > 2;
  // PTX asks for more alignment than the hardware needs, and much working code has less.
  add_access(
      all, address, state_space_of(transfer),
      has_modifier(transfer, ".load") ? Action::read : Action::write,
      (has_stride ? 1 : rows) * columns * bits / 8, rows * columns * bits > 0 ? 4 : 0,
      {AccessExtent::Way::strided, has_stride ? &transfer.operands[2] : nullptr, rows - 1, bits});
}

Action action_on_barrier(const Instruction& instruction) {
  if (has_modifier(instruction, ".init") || has_modifier(instruction, ".inval"))
    return Action::write;
  const bool waits =
      has_modifier(instruction, ".test_wait") || has_modifier(instruction, ".try_wait");
  return waits ? Action::read : Action::atomic;
}

}  // namespace

std::string_view state_space_of(const Instruction& instruction) {
  return nth_state_space(instruction, 0);
}

Accesses accesses_of(const Instruction& instruction) {
  const auto opcode = instruction.opcode;
  const auto* address = address_among(instruction);
  Accesses all;
  if (address == nullptr || has_modifier(instruction, ".prefetch") ||
      is_listed(opcode, "prefetch prefetchu tex tld4 txq suq createpolicy fence"))
    return all;
  const auto space = state_space_of(instruction);
  const bool is_bulk = has_modifier(instruction, ".bulk");
  if (is_listed(opcode, "ld ldu st atom red") && !has_modifier(instruction, ".async") && !is_bulk) {
    if (space == ".param") return all;
    const auto bytes = bytes_moved(instruction);
    const auto action = opcode == "st"     ? Action::write
                        : opcode[0] == 'l' ? Action::read
                                           : Action::atomic;
    add_access(all, *address, space, action, bytes, bytes);
  } else if (opcode == "cp" && is_bulk) {
    add_bulk_copy(all, instruction);
  } else if (opcode == "mbarrier" || (opcode == "cp" && has_modifier(instruction, ".mbarrier"))) {
    add_access(all, *address, space, action_on_barrier(instruction), 8, 8);
  } else if (opcode == "cp" && instruction.operands.size() >= 3) {
    add_copy(all, instruction);
  } else if (opcode == "ldmatrix" || opcode == "stmatrix") {
    add_matrix_rows(all, instruction, *address);
  } else if (opcode == "wmma") {
    add_fragment(all, instruction, *address);
  } else {
    all.has_unchecked = true;
  }
  return all;
}

}  // namespace cukiln::detail::ptx
