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
                std::uint64_t bytes) {
  const bool is_plain = address.kind == Operand::Kind::address && address.items.size() == 1 &&
                        address.items[0].suffix.empty() &&
                        (address.items[0].kind == Operand::Kind::name ||
                         address.items[0].kind == Operand::Kind::integer);
  if (is_plain && space != ".shared::cluster" && std::has_single_bit(bytes) && bytes <= 32) {
    all.checked.push_back({address.items.data(), space, action, static_cast<std::uint32_t>(bytes)});
  } else {
    all.has_unchecked = true;
  }
}

/// With a fourth operand, the source may be read in part or not at all.
Accesses accesses_of_copy(const Instruction& copy) {
  const auto& operands = copy.operands;
  Accesses all;
  add_access(all, operands[0], ".shared", Action::write, operands[2].bits);
  const bool reads_all = operands.size() == (has_modifier(copy, ".L2::cache_hint") ? 4 : 3) ||
                         (operands.size() > 3 && operands[3].kind == Operand::Kind::integer &&
                          operands[3].bits == operands[2].bits);
  add_access(all, operands[1], ".global", Action::read, reads_all ? operands[2].bits : 0);
  return all;
}

}  // namespace

std::string_view state_space_of(const Instruction& instruction) {
  for (const auto modifier : instruction.modifiers) {
    const auto space = modifier.substr(0, modifier.find(':'));
    if (is_listed(space, ".global .shared .const .local .param"))
      return modifier == ".shared::cluster" ? modifier : space;
  }
  return {};
}

Accesses accesses_of(const Instruction& instruction) {
  const auto opcode = instruction.opcode;
  const auto& operands = instruction.operands;
  Accesses all;
  if (is_listed(opcode, "ld ldu st atom red") && operands.size() >= 2 &&
      !has_modifier(instruction, ".async") && !has_modifier(instruction, ".bulk")) {
    const auto space = state_space_of(instruction);
    if (space == ".param") return all;
    add_access(all, operands[opcode == "st" || opcode == "red" ? 0 : 1], space,
               opcode == "st"     ? Action::write
               : opcode[0] == 'l' ? Action::read
                                  : Action::atomic,
               bytes_moved(instruction));
  } else if (opcode == "cp" && operands.size() >= 3 &&
             (has_modifier(instruction, ".ca") || has_modifier(instruction, ".cg"))) {
    all = accesses_of_copy(instruction);
  } else {
    all.has_unchecked =
        std::any_of(operands.begin(), operands.end(),
                    [](const auto& it) { return it.kind == Operand::Kind::address; }) &&
        !is_listed(opcode, "prefetch prefetchu tex tld4 txq suq createpolicy fence");
  }
  return all;
}

}  // namespace cukiln::detail::ptx
