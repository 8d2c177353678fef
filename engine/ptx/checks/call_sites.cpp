#include "ptx/checks/call_sites.hpp"

#include "ptx/checks/accesses.hpp"

namespace cukiln::detail::ptx {

// An argument is as a rule a .param variable that was stored to just before the call.
CallSites::CallSites(const Body& body, const WholeProgram& program)
    : body_(body), program_(program) {
  std::map<const Variable*, const Operand*> stored;
  for (const auto& [instruction, may_loop] : body_.steps()) {
    const auto& operands = instruction->operands;
    if (instruction->opcode == "st" && state_space_of(*instruction) == ".param" &&
        operands.size() == 2 && operands[0].items.size() == 1) {
      const auto& place = operands[0].items[0];
      stored[body_.variable_of(place)] = place.bits == 0 ? &operands[1] : nullptr;
    }
    for (const auto* result : results_of(*instruction)) {  // Its bounds change with it.
      const int number = body_.register_of(*result);
      if (number == Body::no_register || instruction->opcode == "call") continue;
      std::erase_if(stored, [&](const auto& entry) {
        return entry.second != nullptr && body_.register_of(*entry.second) == number;
      });
    }
    if (stored.size() > 64) stored.clear();
    if (instruction->opcode != "call") continue;
    auto& values = arguments_[instruction];
    if (const auto* list = parts_of_call(*instruction).arguments) {
      for (const auto& item : list->items) {
        const auto* variable = body_.variable_of(item);
        values.push_back(variable != nullptr ? stored[variable] : &item);
      }
    }
    stored.clear();
  }
}

const Operand* CallSites::argument(const Instruction& call, std::size_t position, int width) const {
  const auto& values = arguments_.at(&call);
  const auto* value = position < values.size() ? values[position] : nullptr;
  if (value == nullptr || value->kind == Operand::Kind::integer) return value;
  const int number = body_.register_of(*value);
  return number != Body::no_register && body_.width_of(number) == width ? value : nullptr;
}

std::optional<BoundedParameters> CallSites::convention_of_call(const Instruction& call) const {
  return convention_of(parts_of_call(call), body_, program_.callees());
}

bool CallSites::pass_context(const Instruction& call, const Routines& routines,
                             const Shadows& shadows, Edits& edits) const {
  const auto convention = convention_of_call(call);
  if (!convention) return false;
  constexpr std::string_view name = "__cukiln_passed";
  auto text = fmt::format("{{\n  {};\n", context_declaration(name, convention->size()));
  const auto store = [&](std::size_t offset, int width, std::string_view value) {
    text += fmt::format("  st.param.b{} [{}+{}], {};\n", width, name, offset, value);
  };
  const auto forward = [&](std::size_t from, std::size_t to, int width) {
    const auto* carrier = width == 64 ? "%ck_x" : "%ck_n";
    text += routines.load_context(carrier, from, width);
    store(to, width, carrier);
  };
  constexpr auto callers = offsetof(Context, callers);
  for (std::size_t at = 0; at < offsetof(Context, shared_bytes); at += 8) forward(at, at, 64);
  forward(offsetof(Context, shared_bytes), offsetof(Context, shared_bytes), 32);
  store(callers, 32, std::to_string(program_.site_of(call.position)));
  for (auto at = callers; at + 4 < sizeof(Context); at += 4) forward(at, at + 4, 32);
  for (std::size_t slot = 0; slot < convention->size(); ++slot) {
    const auto* value = argument(call, (*convention)[slot]);
    const auto bounds = value != nullptr ? shadows.of(*value, 64) : open_bounds(64);
    const auto at = sizeof(Context) + slot * sizeof(Bounds);
    store(at + offsetof(Bounds, low), 64, bounds.low);
    store(at + offsetof(Bounds, high), 64, bounds.high);
    store(at + offsetof(Bounds, object), 32, bounds.object);
  }
  edits.before(call.text, text + "  ");
  const auto parts = parts_of_call(call);
  if (parts.arguments != nullptr) {
    append_to_list(edits, parts.arguments->text, !parts.arguments->items.empty(), name);
  } else {
    edits.after(parts.target->text, fmt::format(", ({})", name));
  }
  edits.after(call.text, "\n  }");
  return true;
}

void CallSites::need_arguments(Provenance& provenance) const {
  for (const auto& [call, arguments] : arguments_) {
    for (const auto position : convention_of_call(*call).value_or(BoundedParameters{})) {
      if (const auto* value = argument(*call, position)) provenance.need(*value);
    }
  }
}

}  // namespace cukiln::detail::ptx
