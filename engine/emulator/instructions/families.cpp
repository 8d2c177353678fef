#include "emulator/instructions/families.hpp"

#include <cfenv>
#include <utility>

#include "emulator/arithmetic/forms.hpp"
#include "emulator/decode/spread.hpp"

namespace cukiln::detail::emulator {
namespace {

struct Family {
  std::string_view opcode;
  void (*decode)(Decoder& decoder);
};

// A grid starts after the one before it has ended, so there is nothing to wait for.
void decode_grid_dependency(Decoder& decoder) {
  decoder.modifiers().take_any({".wait", ".launch_dependents"});
}

// A thread has as many registers as it names.
void decode_register_count(Decoder& decoder) {
  decoder.modifiers() = {};
}

constexpr auto families = std::to_array<Family>({
    {"mov", decode_move},
    {"cvta", decode_address_conversion},
    {"isspacep", decode_space_test},
    {"ld", decode_load},
    {"ldu", decode_load},
    {"st", decode_store},
    {"cp", decode_async_copy},
    {"prefetch", decode_cache_control},
    {"prefetchu", decode_cache_control},
    {"createpolicy", decode_cache_control},
    {"applypriority", decode_cache_control},
    {"griddepcontrol", decode_grid_dependency},
    {"atom", decode_atomic},
    {"red", decode_atomic},
    {"membar", decode_fence},
    {"fence", decode_fence},
    {"shfl", decode_shuffle},
    {"vote", decode_vote},
    {"match", decode_match},
    {"redux", decode_reduction},
    {"elect", decode_election},
    {"activemask", decode_active_mask},
    {"bar", decode_barrier},
    {"barrier", decode_barrier},
    {"mbarrier", decode_memory_barrier},
    {"bra", decode_branch},
    {"brx", decode_indexed_branch},
    {"call", decode_call},
    {"ret", decode_return},
    {"exit", decode_exit},
    {"trap", decode_trap},
    {"brkpt", decode_trap},
    {"nanosleep", decode_sleep},
    {"tex", decode_texture},
    {"tld4", decode_texture},
    {"suld", decode_surface_access},
    {"sust", decode_surface_access},
    {"tensormap", decode_tensor_map},
    {"mapa", decode_address_mapping},
    {"getctarank", decode_rank_query},
    {"ldmatrix", decode_matrix_load},
    {"stmatrix", decode_matrix_store},
    {"movmatrix", decode_matrix_transpose},
    {"mma", decode_mma},
    {"wmma", decode_wmma},
    {"wgmma", decode_wgmma},
    {"setmaxnreg", decode_register_count},
    {"alloca", decode_stack_allocation},
    {"stacksave", decode_stack_save},
    {"stackrestore", decode_stack_restore},
});

void in_rounding_mode(Warp& warp, const Instruction& self, Lanes lanes) {
  constexpr std::array modes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(modes.at(static_cast<std::size_t>(self.mode.rounding)));
  self.inner(warp, self, lanes);
  std::fesetround(FE_TONEAREST);
}

void decode_arithmetic(Decoder& decoder) {
  const auto* form = form_table().find(decoder.opcode(), decoder.source().modifiers);
  if (form == nullptr) decoder.refuse();
  decoder.modifiers() = {};

  const auto& result = decoder.operand(0);
  const auto mode = mode_of(decoder.source().modifiers);
  const bool is_wide = form->wide && mode.is_plain() && result.kind != ptx::Operand::Kind::pair;
  const auto outputs = is_wide || form->outputs.size() == 1 ? Decoder::Slots{decoder.output(result)}
                       : form->outputs[1] == Kind::carry
                           ? Decoder::Slots{decoder.output(result), decoder.carry()}
                           : decoder.output_pair(result);
  Decoder::Slots inputs;
  std::size_t next = 1;
  for (const auto kind : form->inputs)
    inputs.push_back(kind == Kind::carry ? decoder.carry()
                                         : decoder.input(decoder.operand(next++), kind));

  // From sm_100 on, min and max take a third operand. Without .abs, that is the operation twice.
  if (next + 1 == decoder.operand_count() &&
      (decoder.opcode() == "min" || decoder.opcode() == "max")) {
    const auto first = decoder.temporary();
    auto& earlier = decoder.emit(form->handler, {first}, inputs);
    earlier.mode = mode;
    earlier.spread = Spread::whole;
    inputs = {first, decoder.input(decoder.operand(next++), form->inputs[0])};
  }
  if (next != decoder.operand_count()) decoder.refuse();
  auto& instruction = decoder.emit(is_wide ? form->wide.chosen() : form->handler, outputs, inputs);
  instruction.mode = mode;
  set_spread(instruction, *form, decoder);
  if (form->uses_host_rounding) apply_rounding(instruction);
}

}  // namespace

void apply_rounding(Instruction& instruction) {
  if (instruction.mode.rounding != Rounding::nearest)
    instruction.inner = std::exchange(instruction.run, in_rounding_mode);
}

void decode_by_family(Decoder& decoder) {
  for (const auto& family : families) {
    if (family.opcode == decoder.opcode()) return family.decode(decoder);
  }
  decode_arithmetic(decoder);
}

}  // namespace cukiln::detail::emulator
