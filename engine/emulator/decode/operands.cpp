#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "emulator/arithmetic/lanewise.hpp"
#include "emulator/decode/decoder.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/memory/addresses.hpp"

// The half of Decoder that turns operands into slots.
namespace cukiln::detail::emulator {
namespace {

using OperandKind = ptx::Operand::Kind;

void frame_base(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto base = bay_base(frame_bay(warp.frame().depth, self.immediate != 0));
  fill_lanes(warp.output(self, 0), lanes, base);
}

}  // namespace

std::uint64_t literal_bits(OperandKind literal, std::uint64_t bits, Kind wanted) {
  if (literal == OperandKind::float64 && (wanted == Kind::f32 || wanted == Kind::b32))
    return encode_float(f32_format, {}, from_bits<double>(bits));
  if (literal == OperandKind::float32 && wanted == Kind::f64)
    return to_bits(decode_float(f32_format, bits));
  return wanted == Kind::predicate ? U64{bits != 0} : bits;
}

Kind kind_named(std::string_view type) {
  return type == ".pred"                ? Kind::predicate
         : type == ".f64"               ? Kind::f64
         : ptx::size_of_type(type) == 4 ? Kind::f32
                                        : Kind::b64;
}

std::optional<Decoder::Symbol> Decoder::find(std::string_view name) {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    const auto& names = scope->names;
    if (const auto found = names.find(name);
        found != names.end() && found->second.variable->registers == 0) {
      return found->second;
    }
    for (auto stem = name.size(); stem > 1 && is_digit(name[stem - 1]);) {
      const auto found = names.find(name.substr(0, --stem));
      const auto number = parse_unsigned(name.substr(stem));
      if (found == names.end() || !number || *number >= found->second.variable->registers) continue;
      auto symbol = found->second;
      symbol.number = *number;
      return symbol;
    }
  }
  auto* global = program_.find(global_.unit, name);
  if (global == nullptr) return std::nullopt;
  return Symbol{.variable = global->variable, .global = global, .space = global->space};
}

Slot Decoder::constant(std::uint64_t bits) {
  const auto [entry, is_new] =
      constants_.try_emplace(bits, constant_bit | function_.constants.size());
  if (is_new) function_.constants.emplace_back().fill(bits);
  return entry->second;
}

Slot Decoder::constant(const Row& values) {
  const auto [entry, is_new] =
      patterns_.try_emplace(values, constant_bit | function_.constants.size());
  if (is_new) function_.constants.push_back(values);
  return entry->second;
}

Decoder::Slots Decoder::temporaries(std::size_t count) {
  Slots slots(count);
  for (auto& slot : slots) slot = temporary();
  return slots;
}

std::optional<std::uint64_t> Decoder::value_of(Slot slot) const {
  if (is_register(slot)) return std::nullopt;
  return function_.constants[slot & ~constant_bit][0];
}

Slot Decoder::carry() {
  if (carry_ == no_slot) carry_ = temporary();
  return carry_;
}

Slot Decoder::register_slot(const Symbol& symbol, std::uint64_t part) {
  const auto [entry, is_new] = slots_.try_emplace({symbol.variable, symbol.number, part});
  if (is_new) entry->second = temporary();
  return entry->second;
}

Slot Decoder::named_register(const Symbol& symbol, const ptx::Operand& operand) {
  if (operand.suffix.empty() && symbol.variable->lanes == 1) return register_slot(symbol, 0);
  const auto part = operand.suffix.size() == 2
                        ? std::string_view("xyzwrgba").find(operand.suffix[1])
                        : std::string_view::npos;
  if (part == std::string_view::npos || symbol.variable->lanes == 1)
    refuse(fmt::format("the operand '{}' of '{}'", operand.text, opcode()));
  return register_slot(symbol, part % 4);
}

Decoder::Address Decoder::address_of(const Symbol& symbol) {
  if (symbol.global != nullptr) {
    if (!symbol.global->usable) {
      refuse(fmt::format("code that uses '{}'",
                         demangle(symbol.variable != nullptr ? symbol.variable->name
                                                             : symbol.global->function.symbol)));
    }
    global_.mentions.push_back(symbol.global);
    if (symbol.space == Space::shared && program_.packs_shared())
      return {emit_value(shared_address_handler(), {}, symbol.global->address >> bay_bits), 0};
    return {constant(0), symbol.global->address};
  }
  if (symbol.is_kernel_parameter)
    return {constant(0), bay_base(kernel_parameter_bay) + symbol.span.offset};
  const bool locals = symbol.space == Space::local;
  const auto offset = symbol.span.offset + (locals ? function_.local_skew : 0);
  if (in_kernel()) return {constant(0), bay_base(frame_bay(0, locals)) + offset};
  return {emit_value(frame_base, {}, locals ? 1 : 0), offset};
}

Slot Decoder::input(const ptx::Operand& operand, Kind kind) {
  if (operand.kind == OperandKind::integer || operand.kind == OperandKind::float32 ||
      operand.kind == OperandKind::float64) {
    return constant(literal_bits(operand.kind, operand.bits, kind));
  }
  if (operand.kind == OperandKind::vector && operand.items.size() == 1)
    return input(operand.items[0], kind);
  if (operand.kind != OperandKind::name || (operand.negated && !operand.text.starts_with('!')))
    refuse(fmt::format("the operand '{}' of '{}'", operand.text, opcode()));

  const auto symbol = find(operand.name);
  auto [slot, offset] = !symbol               ? Address{special_register(*this, operand), 0}
                        : symbol->is_register ? Address{named_register(*symbol, operand), 0}
                                              : address_of(*symbol);
  offset += operand.bits;
  if (offset != 0) {
    slot = is_register(slot) ? emit_value(offset_handler(), {slot, constant(offset)})
                             : constant(function_.constants[slot & ~constant_bit][0] + offset);
  }
  return operand.negated ? emit_value(wide_handler_of([](bool a) { return !a; }), {slot}) : slot;
}

Slot Decoder::output(const ptx::Operand& operand) {
  if (operand.kind == OperandKind::vector && operand.items.size() == 1)
    return output(operand.items[0]);
  if (operand.name == "_") return temporary();
  const auto symbol = operand.kind == OperandKind::name ? find(operand.name) : std::nullopt;
  if (!symbol || !symbol->is_register) refuse();
  return named_register(*symbol, operand);
}

Decoder::Slots Decoder::register_parts(const ptx::Operand& operand, std::size_t count) {
  const auto symbol = operand.kind == OperandKind::name ? find(operand.name) : std::nullopt;
  if (operand.name != "_" && (!symbol || !symbol->is_register)) refuse();
  Slots slots;
  while (slots.size() < count)
    slots.push_back(symbol ? register_slot(*symbol, slots.size()) : temporary());
  return slots;
}

Decoder::Slots Decoder::inputs(const ptx::Operand& operand, std::size_t count, Kind kind) {
  if (count == 1) return {input(operand, kind)};
  Slots slots;
  if (count == 4 && operand.kind == OperandKind::name && operand.name != "_" &&
      !find(operand.name)) {
    for (const auto* axis : {".x", ".y", ".z"}) {  // All of a register such as %tid.
      auto part = operand;
      part.suffix = axis;
      slots.push_back(special_register(*this, part));
    }
    slots.push_back(constant(0));
    return slots;
  }
  if (operand.items.size() != count) return register_parts(operand, count);
  for (const auto& item : operand.items)
    slots.push_back(item.name == "_" ? constant(0) : input(item, kind));
  return slots;
}

Decoder::Slots Decoder::outputs(const ptx::Operand& operand, std::size_t count) {
  if (count == 1) return {output(operand)};
  if (operand.kind != OperandKind::vector || operand.items.size() != count)
    return register_parts(operand, count);
  Slots slots;
  for (const auto& item : operand.items) slots.push_back(output(item));
  return slots;
}

Decoder::Slots Decoder::output_pair(const ptx::Operand& operand) {
  if (operand.kind != OperandKind::pair) return {output(operand), temporary()};
  return {output(operand.items[0]), output(operand.items[1])};
}

Decoder::Address Decoder::address(const ptx::Operand& operand, Space space) {
  const bool is_element = operand.kind == OperandKind::element;
  if ((operand.kind != OperandKind::address && !is_element) || operand.items.size() != 1) refuse();
  const auto& item = operand.items[0];
  if (!is_element && item.kind == OperandKind::integer) return {constant(0), item.bits};
  const auto symbol = find(is_element ? operand.name : item.name);
  if (!symbol || (is_element && (symbol->is_register || item.kind != OperandKind::integer)))
    refuse(fmt::format("the operand '{}' of '{}'", operand.text, opcode()));
  if (symbol->is_register) return {named_register(*symbol, item), item.bits};

  auto found = address_of(*symbol);
  const auto& variable = *symbol->variable;
  found.offset += item.bits * (is_element ? ptx::size_of_type(variable.type) * variable.lanes : 1);
  if (space == Space::generic) found.offset += window_base(symbol->space);
  return found;
}

Slot Decoder::emit_address(const ptx::Operand& operand, Space space) {
  const auto [base, offset] = address(operand, space);
  return emit_value(offset_handler(), {base, constant(offset)});
}

}  // namespace cukiln::detail::emulator
