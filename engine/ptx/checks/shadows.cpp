#include "ptx/checks/shadows.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"

namespace cukiln::detail::ptx {

Shadows::Shadows(const Body& body, const Provenance& provenance, WholeProgram& program,
                 Routines& routines, std::vector<PointerWord> words, std::size_t most_words)
    : body_(body),
      provenance_(provenance),
      program_(program),
      routines_(routines),
      words_(std::move(words)),
      most_words_(most_words) {}

BoundsText Shadows::registers_of(int number) {
  return {fmt::format("%ck_{}_low", number), fmt::format("%ck_{}_high", number),
          fmt::format("%ck_{}_object", number)};
}

BoundsText Shadows::of(const Operand& operand, int width) const {
  if (const int number = body_.register_of(operand); provenance_.is_needed(number))
    return registers_of(number);
  auto bounds = open_bounds(width);
  if (width == 64 && operand.kind == Operand::Kind::integer && operand.bits == 0)
    bounds.low = fmt::format("{:#x}", null_low);
  return bounds;
}

std::string Shadows::span_variable(const Variable& variable, std::string_view address,
                                   std::uint64_t offset, const BoundsText& bounds, int width) {
  const auto* definition = program_.definition_of(variable);
  if (definition == nullptr && variable.space != ".shared")
    return assign_bounds(bounds, open_bounds(width), width);
  const auto size =
      definition != nullptr
          ? fmt::format("  mov.b{} {}, {};\n", width, bounds.high, definition->size())
          : fmt::format("  mov.u32 %ck_n, %dynamic_smem_size;\n  cvt.u{}.u32 {}, %ck_n;\n", width,
                        bounds.high);
  return fmt::format(
      "  sub.s{0} {1}, {2}, {3};\n{4}  add.u{0} {5}, {5}, {1};\n  mov.b32 {6}, {7};\n", width,
      bounds.low, address, static_cast<std::int64_t>(offset), size, bounds.high, bounds.object,
      program_.object_of(variable, body_.function()));
}

std::string Shadows::look_up(std::string_view pointer, const BoundsText& bounds, bool may_be_end) {
  reads_table_ = true;
  return routines_.look_up(pointer, bounds, may_be_end);
}

std::optional<std::size_t> Shadows::slot_of(PointerWord word) {
  const std::size_t slot = std::find(words_.begin(), words_.end(), word) - words_.begin();
  if (slot < words_.size()) return slot;
  const auto size = body_.function().parameters[word.parameter].size();
  if (slot >= most_words_ || word.offset + std::uint64_t{8} > size) return std::nullopt;
  words_.push_back(word);
  return slot;
}

std::string Shadows::prologue() {
  std::string text;
  for (int number = 0; number < body_.register_count(); ++number) {
    if (!provenance_.is_needed(number)) continue;
    const auto [low, high, object] = registers_of(number);
    text += fmt::format("  .reg .b{} {}, {};\n  .reg .b32 {};\n", body_.width_of(number), low, high,
                        object);
  }
  for (const auto& [number, parameter] : body_.register_parameters()) {
    if (!provenance_.is_needed(number)) continue;
    text += body_.width_of(number) == 64 ? look_up(parameter->name, registers_of(number), true)
                                         : assign_bounds(registers_of(number), open_bounds(32), 32);
  }
  return text;
}

std::string Shadows::derive(const Instruction& instruction, const Provenance::Flow& flow,
                            const BoundsText& bounds, int width) const {
  using Way = Provenance::Flow::Way;
  if (flow.way == Way::copy || (instruction.opcode == "mov" && flow.first != nullptr))
    return assign_bounds(bounds, of(*flow.first, width), width);
  if (flow.way == Way::none) return assign_bounds(bounds, open_bounds(width), width);
  if (flow.way == Way::convert) {
    const int from_width = body_.width_of(body_.register_of(*flow.first));
    const auto from = of(*flow.first, from_width);
    auto operation = std::string(instruction.opcode);
    for (const auto modifier : instruction.modifiers) operation += modifier;
    auto text =
        fmt::format("  {0} {1}, {2};\n  {0} {3}, {4};\n  mov.b32 {5}, {6};\n", operation,
                    bounds.low, from.low, bounds.high, from.high, bounds.object, from.object);
    if (provenance_.is_always_bounded(*flow.first)) return text;
    // Only the bounds of a variable or of shared memory mean something in another state space.
    return fmt::format("  setp.eq.u32 %ck_p, {}, 0;\n", from.object) + text +
           select_bounds(bounds, open_bounds(width), bounds, "%ck_p", width);
  }
  const auto a = of(*flow.first, width);
  const auto b = of(*flow.second, width);
  if (flow.way == Way::select)
    return select_bounds(bounds, a, b, instruction.operands[3].text, width);
  // Of two open bounds, the wider: the other may be those of an offset of 0.
  return fmt::format(
             "  setp.eq.u64 %ck_p, {0}, {4:#x};\n  setp.le.and.u64 %ck_p, {1}, {2}, %ck_p;\n"
             "  setp.ne.or.u64 %ck_p, {3}, {4:#x}, %ck_p;\n",
             b.high, a.low, b.low, a.high, open_high) +
         select_bounds(bounds, a, b, "%ck_p", width);
}

Shadows::Update Shadows::follow(const Instruction& instruction) {
  using Way = Provenance::Flow::Way;
  Update update;
  const auto results = results_of(instruction);
  for (std::size_t lane = 0; lane < results.size(); ++lane) {
    const auto& result = *results[lane];
    const int number = body_.register_of(result);
    if (!provenance_.is_needed(number)) continue;
    const int width = body_.width_of(number);
    const auto bounds = registers_of(number);
    const auto flow = provenance_.flow_of(instruction, result);
    const auto slot =
        flow.way != Way::parameter
            ? std::nullopt
            : slot_of(
                  {static_cast<std::uint32_t>(body_.position_of(body_.variable_of(*flow.first))),
                   static_cast<std::uint32_t>(flow.first->bits + 8 * lane)});
    if (slot) {
      const auto at = sizeof(Context) + *slot * sizeof(Bounds);
      update.after += routines_.load_context(bounds.low, at + offsetof(Bounds, low), 64) +
                      routines_.load_context(bounds.high, at + offsetof(Bounds, high), 64) +
                      routines_.load_context(bounds.object, at + offsetof(Bounds, object), 32);
    } else if (flow.way == Way::parameter || flow.way == Way::lookup) {
      update.after += look_up(result.name, bounds, true);
    } else if (flow.way == Way::variable) {
      update.after += span_variable(*body_.variable_of(*flow.first), result.name, flow.first->bits,
                                    bounds, width);
    } else {
      update.before += derive(instruction, flow, bounds, width);
    }
  }
  return {routines_.unless_skipped(instruction, update.before),
          routines_.unless_skipped(instruction, update.after)};
}

}  // namespace cukiln::detail::ptx
