#include "ptx/checks/provenance.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "diagnostics/text.hpp"
#include "ptx/checks/accesses.hpp"

namespace cukiln::detail::ptx {
namespace {

using Flow = Provenance::Flow;
using Way = Flow::Way;
using Holding = Provenance::Kind;

constexpr Flow mixed_flow{Holding::mixed};

bool has_integer_type(const Instruction& instruction, int width) {
  return std::any_of(instruction.modifiers.begin(), instruction.modifiers.end(), [=](auto type) {
    return is_listed(type, width == 64 ? ".b64 .u64 .s64" : ".b32 .u32 .s32");
  });
}

bool is_addressable(const Variable* variable) {
  return variable != nullptr && size_of_type(variable->type) > 0 &&
         is_listed(variable->space, ".global .shared .const .local");
}

/// Whether `and` with it rounds an address down, and does not take a field out of it.
bool is_alignment_mask(const Operand& operand, int width) {
  const auto cleared = ~operand.bits << (64 - width) >> (64 - width);
  return operand.kind == Operand::Kind::integer && cleared < (1 << 20);
}

}  // namespace

template <class Update>
void Provenance::settle(const Update& update) {
  std::deque<std::size_t> pending(definitions_.size());
  std::iota(pending.begin(), pending.end(), 0);
  for (; !pending.empty(); pending.pop_front()) {
    const auto& [instruction, result] = definitions_[pending.front()];
    auto& state = registers_[body_.register_of(*result)];
    if (update(state, flow_of(*instruction, *result)))
      pending.insert(pending.end(), state.readers.begin(), state.readers.end());
  }
}

Provenance::Provenance(const Body& body) : body_(body), registers_(body.register_count()) {
  for (const auto& [number, parameter] : body.register_parameters()) {
    if (body.width_of(number) == 64) registers_[number].kind = Kind::maybe;
    registers_[number].may_be_open = true;
  }
  for (const auto& step : body.steps()) {
    const auto& instruction = *step.instruction;
    for (const auto* result : results_of(instruction)) {
      const int number = body.register_of(*result);
      if (number == Body::no_register) continue;
      registers_[number].definitions.push_back(definitions_.size());
      for (std::size_t i = 1; i < std::min<std::size_t>(instruction.operands.size(), 5); ++i) {
        if (const int source = body.register_of(instruction.operands[i]); source >= 0)
          registers_[source].readers.push_back(definitions_.size());
      }
      definitions_.push_back({&instruction, result});
    }
  }
  settle([](Register& state, const Flow& flow) {
    return flow.kind > std::exchange(state.kind, std::max(state.kind, flow.kind));
  });
  settle([this](Register& state, const Flow& flow) {
    const bool is_bounded = flow.way == Way::variable
                                ? body_.variable_of(*flow.first)->linkage != Linkage::external ||
                                      body_.variable_of(*flow.first)->space == ".shared"
                                : flow.way >= Way::copy && is_always_bounded(*flow.first) &&
                                      (flow.second == nullptr || is_always_bounded(*flow.second));
    return !is_bounded && !std::exchange(state.may_be_open, true);
  });
}

Holding Provenance::kind_of(const Operand& operand) const {
  const int number = body_.register_of(operand);
  if (number == Body::no_register)
    return is_addressable(body_.variable_of(operand)) ? Kind::mixed : Kind::number;
  return registers_[number].kind;
}

bool Provenance::can_have_bounds(const Operand& operand) const {
  const auto kind = kind_of(operand);
  return kind == Kind::maybe || kind == Kind::pointer;
}

bool Provenance::is_always_bounded(const Operand& operand) const {
  return can_have_bounds(operand) && !registers_[body_.register_of(operand)].may_be_open;
}

void Provenance::need(const Operand& operand) {
  for (std::vector pending{&operand}; !pending.empty();) {
    const auto* next = pending.back();
    pending.pop_back();
    if (next == nullptr || !can_have_bounds(*next)) continue;
    auto& state = registers_[body_.register_of(*next)];
    if (std::exchange(state.needed, true)) continue;
    for (const auto index : state.definitions) {
      const auto flow = flow_of(*definitions_[index].instruction, *definitions_[index].result);
      if (flow.way >= Way::copy) pending.insert(pending.end(), {flow.first, flow.second});
    }
  }
}

Flow Provenance::copied(const Operand& operand) const {
  return {kind_of(operand), can_have_bounds(operand) ? Way::copy : Way::none, &operand};
}

Flow Provenance::unknown(const Instruction& instruction) const {
  const auto& operands = instruction.operands;
  const bool takes_pointer = std::any_of(operands.begin() + 1, operands.end(),
                                         [this](auto& it) { return kind_of(it) >= Kind::pointer; });
  return takes_pointer ? mixed_flow : Flow{};
}

Flow Provenance::of_sum(const Operand& a, const Operand& b) const {
  if (kind_of(a) != kind_of(b)) return copied(kind_of(a) > kind_of(b) ? a : b);
  if (kind_of(a) == Kind::maybe) return {Kind::maybe, Way::either, &a, &b};
  return kind_of(a) == Kind::number ? Flow{} : mixed_flow;
}

Flow Provenance::of_arithmetic(const Instruction& instruction) const {
  const auto opcode = instruction.opcode;
  const auto& operands = instruction.operands;
  const auto &a = operands[1], &b = operands[2];
  const int width = body_.width_of(body_.register_of(operands[0]));
  const bool has_two = kind_of(a) != Kind::number && kind_of(b) != Kind::number;
  if (opcode == "add") return of_sum(a, b);
  if (opcode == "or" || opcode == "xor") return has_two ? mixed_flow : of_sum(a, b);
  if (opcode == "sub") {
    if (kind_of(b) == Kind::number) return copied(a);
    return has_two ? mixed_flow : unknown(instruction);
  }
  if (opcode == "and") {
    if (is_alignment_mask(b, width)) return copied(a);
    if (b.kind == Operand::Kind::integer && b.bits < (1 << 12)) return {};
  }
  // An index is scaled and a pointer is not, but a negative factor may make a difference.
  const bool may_negate = b.kind == Operand::Kind::integer && (b.bits >> 31 & 1) != 0;
  const auto product = may_negate && kind_of(a) >= Kind::pointer ? mixed_flow : Flow{};
  if (opcode == "mad" && operands.size() == 4)
    return product.kind == Kind::number ? copied(operands[3]) : product;
  if (opcode == "mul") return product;
  if (is_listed(opcode, "shl shr div rem bfe")) return {};
  if (opcode == "selp" && operands.size() == 4) {
    const auto kind = std::max(kind_of(a), kind_of(b));
    return {kind, kind == Kind::number || kind == Kind::mixed ? Way::none : Way::select, &a, &b};
  }
  return unknown(instruction);
}

Flow Provenance::of_load(const Instruction& instruction) const {
  const auto& address = instruction.operands[1];
  if (state_space_of(instruction) == ".param" && address.items.size() == 1 &&
      body_.position_of(body_.variable_of(address.items[0])) >= 0)
    return {Kind::maybe, Way::parameter, address.items.data()};
  return {Kind::maybe, Way::lookup};
}

Flow Provenance::of_conversion(const Instruction& instruction, int width) const {
  const auto& source = instruction.operands[1];
  const auto kind = kind_of(source);
  const auto space = state_space_of(instruction);
  if (instruction.opcode == "cvt") {
    const auto& types = instruction.modifiers;
    const int from = kind == Kind::pointer ? body_.width_of(body_.register_of(source)) : 0;
    const auto is_integer = [](std::string_view type, int bits) {
      return type == (bits == 64 ? ".u64" : ".u32") || type == (bits == 64 ? ".s64" : ".s32");
    };
    if (from != 0 && types.size() == 2 && is_integer(types[0], width) && is_integer(types[1], from))
      return {kind, Way::convert, &source};
    return unknown(instruction);
  }
  if (kind == Kind::mixed || space == ".param" || space == ".shared::cluster" || width != 64)
    return mixed_flow;
  const bool is_generic = space == ".global" || !has_modifier(instruction, ".to");
  // Only addresses of global memory are looked up, and they are the same as generic ones.
  if (kind == Kind::number || (kind == Kind::maybe && space != ".global" && is_generic))
    return {Kind::pointer, is_generic ? Way::lookup : Way::none};
  return {Kind::pointer, space == ".global" ? Way::copy : Way::convert, &source};
}

Flow Provenance::flow_of(const Instruction& instruction, const Operand& result) const {
  const auto opcode = instruction.opcode;
  const auto& operands = instruction.operands;
  const int width = body_.width_of(body_.register_of(result));
  const Flow from_outside = width == 64 ? Flow{Kind::maybe, Way::lookup} : Flow{};
  if (opcode == "call") return from_outside;
  if (operands.size() < 2 || operands.size() > 5) return {};
  if (is_listed(opcode, "ld ldu atom"))
    return width == 64 && has_integer_type(instruction, 64) ? of_load(instruction) : Flow{};
  if (&result != operands.data()) return unknown(instruction);

  const auto& source = operands[1];
  if (opcode == "mov" || opcode == "cvta") {
    if (source.kind == Operand::Kind::vector) return from_outside;
    if (source.kind == Operand::Kind::name && is_addressable(body_.variable_of(source)))
      return {Kind::pointer, Way::variable, &source};
    if (opcode == "mov") return copied(source);
  }
  if (opcode == "cvta" || opcode == "cvt") return of_conversion(instruction, width);
  const bool is_plain =
      operands.size() >= 3 && !has_modifier(instruction, ".cc") &&
      (has_integer_type(instruction, width) || has_modifier(instruction, ".wide"));
  const auto flow = is_plain ? of_arithmetic(instruction) : unknown(instruction);
  for (const auto* operand : {flow.first, flow.second}) {  // Else the PTX is wrong.
    if (operand != nullptr && can_have_bounds(*operand) &&
        body_.width_of(body_.register_of(*operand)) != width)
      return mixed_flow;
  }
  return flow;
}

}  // namespace cukiln::detail::ptx
