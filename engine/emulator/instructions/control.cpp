#include "device/bad_access.hpp"
#include "diagnostics/names.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

void jump_to(Warp& warp, const Instruction& self, Lanes lanes) {
  warp.jump(lanes, self.immediate);
}

void end_threads(Warp& warp, const Instruction&, Lanes lanes) {
  warp.exit(lanes);
}

void sleep_a_while(Warp& warp, const Instruction&, Lanes) {
  warp.note_polling();
}

void trap(Warp& warp, const Instruction&, Lanes lanes) {
  const auto& grid = warp.block().grid();
  auto diagnostic = explain_trap();
  if (grid.workspace == 0 && grid.kernel.reads_workspace) {
    diagnostic.fix =
        "to synchronize the grid, launch it as cooperative (Launch::cooperative, or --cooperative)";
  }
  fail_in(warp, first_of(lanes), std::move(diagnostic));
}

void is_index(Warp& warp, const Instruction& self, Lanes lanes) {
  for_each(lanes, [&](int lane) {
    warp.output(self, 0)[lane] = U64{U32(warp.input(self, 0)[lane]) == self.immediate &&
                                     ((warp.input(self, 1)[lane] & 1) != 0)};
  });
}

void copy_between(Frame& from, const std::vector<Span>& sources, Frame& to,
                  const std::vector<Span>& targets, Lanes lanes) {
  for (std::size_t i = 0; i < std::min(sources.size(), targets.size()); ++i) {
    const auto size = std::min(sources[i].size, targets[i].size);
    for_each(lanes, [&](int lane) {
      std::memcpy(to.at(lane, targets[i]), from.at(lane, sources[i]), size);
      if (to.definedness) TaintTracker::copy(from, sources[i], to, targets[i], lane);
    });
  }
}

void call_system(Warp& warp, const Call& call, const Function& callee, Lanes lanes) {
  auto& frame = warp.frame();
  for_each(lanes, [&](int lane) {
    std::array<U64, 5> given{};
    for (std::size_t i = 0; i < std::min(given.size(), call.arguments.size()); ++i) {
      const auto span = call.arguments[i];
      const Access read{.space = Space::parameter,
                        .bytes = static_cast<U8>(std::min(span.size, 8U))};
      std::memcpy(&given[i], frame.at(lane, span), read.bytes);
      if (auto* checks = warp.block().checks())
        checks->taints.require_defined(warp, lane, read, parameters_of(warp), span.offset);
    }
    const U64 value = callee.system_call(warp, lane, given);
    for (const auto& span : call.results) {
      std::memcpy(frame.at(lane, span), &value, std::min(span.size, 8U));
      if (frame.definedness)
        frame.definedness->define(lane * frame.stride() + span.offset, span.size);
    }
  });
}

void enter(Warp& warp, const Call& call, const Function& callee, Lanes lanes) {
  if (callee.system_call != nullptr) return call_system(warp, call, callee, lanes);
  auto& caller = warp.frame();
  copy_between(caller, call.arguments, warp.call(lanes, callee), callee.parameters, lanes);
}

void call_by_name(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto& call = warp.frame().function->calls[self.immediate];
  enter(warp, call, *call.callee, lanes);
}

bool same_sizes(const std::vector<Span>& a, const std::vector<Span>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](Span one, Span other) {
    return std::max(one.size, 4U) == std::max(other.size, 4U);
  });
}

void call_by_pointer(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto& call = warp.frame().function->calls[self.immediate];
  const auto& pointers = warp.input(self, 0);
  while (lanes != 0) {
    const auto pointer = pointers[first_of(lanes)];
    const auto* callee = warp.block().grid().program.function_at(pointer);
    if (callee == nullptr ||
        (callee->system_call == nullptr && !same_sizes(call.arguments, callee->parameters))) {
      fail_in(
          warp, first_of(lanes),
          {.code = code::kernel_fault,
           .message =
               callee == nullptr
                   ? fmt::format("a call through {:#x}, which is no function of this module",
                                 pointer)
                   : fmt::format(
                         "a call through a pointer gives '{}' other parameters than it takes",
                         demangle(callee->symbol)),
           .fix = "take function pointers, and construct objects that have virtual functions, in "
                  "device code of the same module"});
    }
    const Lanes alike = lanes_holding(pointers, lanes, pointer);
    enter(warp, call, *callee, alike);
    lanes &= ~alike;
  }
}

void leave(Warp& warp, const Instruction&, Lanes lanes) {
  auto& frame = warp.frame();
  const auto& call = frame.caller->function->calls[frame.resume[-1].immediate];
  copy_between(frame, frame.function->results, *frame.caller, call.results, lanes);
  warp.return_to_caller(lanes);
}

Instruction& emit_jump(Decoder& decoder, std::string_view label) {
  const auto target = decoder.label(label);
  auto& instruction = decoder.emit(jump_to, {}, {});
  instruction.flow = Instruction::Flow::branch;
  instruction.immediate = target;
  return instruction;
}

/// The .param variable that an operand names, if it does.
std::optional<Span> parameter_named(Decoder& decoder, const ptx::Operand& operand) {
  const auto symbol = decoder.find(operand.name);
  if (!symbol || symbol->space != Space::parameter) return std::nullopt;
  if (symbol->is_kernel_parameter) decoder.refuse();
  return symbol->span;
}

/// For a register or a number, which travels in a .param variable of its own.
Span carrier_for(Decoder& decoder, const ptx::Operand& operand) {
  const auto symbol = decoder.find(operand.name);
  const bool is_register = symbol && symbol->is_register;
  return decoder.reserve_parameter(is_register ? std::max<U64>(symbol->variable->size(), 1) : 8, 8);
}

bool launches_kernels(std::string_view symbol) {
  return symbol.find("LaunchDevice") != std::string_view::npos ||
         symbol.find("GetParameterBuffer") != std::string_view::npos;
}

}  // namespace

Handler jump_handler() {
  return jump_to;
}

void decode_branch(Decoder& decoder) {
  decoder.modifiers().take(".uni");
  emit_jump(decoder, decoder.operand(0).name);
}

// A test and a jump for each target.
void decode_indexed_branch(Decoder& decoder) {
  decoder.modifiers().take_any({".idx", ".uni"});
  const auto& source = decoder.source();
  const auto index = decoder.input(decoder.operand(0));
  const auto enabled = source.guard.empty() ? decoder.constant(1)
                                            : decoder.input({.kind = ptx::Operand::Kind::name,
                                                             .negated = source.guard_negated,
                                                             .name = source.guard,
                                                             .text = "!"});
  std::uint64_t position = 0;
  for (const auto label : decoder.branch_targets(decoder.operand(1).name)) {
    const auto chosen = decoder.emit_value(is_index, {index, enabled}, position++);
    auto& jump = emit_jump(decoder, label);
    jump.guard = chosen;
    jump.guard_flip = 0;
  }
  decoder.emit(trap, {}, {}).flow = Instruction::Flow::end;
}

void decode_call(Decoder& decoder) {
  decoder.modifiers().take(".uni");
  std::size_t next = 0;
  const auto take_list = [&]() -> std::span<const ptx::Operand> {
    if (next == decoder.operand_count() || decoder.operand(next).kind != ptx::Operand::Kind::list)
      return {};
    return decoder.operand(next++).items;
  };
  const auto results = take_list();
  const auto& target = decoder.operand(next++);
  const auto arguments = take_list();

  const auto symbol = decoder.find(target.name);
  if (!symbol) decoder.refuse();
  if (symbol->global != nullptr && !symbol->global->usable && launches_kernels(target.name))
    decoder.refuse(fmt::format("a launch from a kernel (the call of '{}')", target.name));
  const auto pointer = decoder.input(target);
  Call call{.callee = symbol->global != nullptr ? &symbol->global->function : nullptr};
  if (call.callee == nullptr) decoder.global().calls_by_pointer = true;
  for (const auto& argument : arguments) {
    const auto named = parameter_named(decoder, argument);
    call.arguments.push_back(named ? *named : carrier_for(decoder, argument));
    if (named) continue;
    // A number takes the type of the parameter.
    const auto* callee = symbol->global != nullptr ? symbol->global->definition : nullptr;
    const auto position = call.arguments.size() - 1;
    const auto kind = callee != nullptr && position < callee->parameters.size()
                          ? kind_named(callee->parameters[position].type)
                          : Kind::b64;
    emit_parameter_store(decoder, decoder.input(argument, kind), call.arguments.back());
  }
  for (const auto& result : results) {
    const auto named = parameter_named(decoder, result);
    call.results.push_back(named ? *named : carrier_for(decoder, result));
  }

  auto& calls = decoder.function().calls;
  decoder.emit(call.callee != nullptr ? call_by_name : call_by_pointer, {}, {pointer}).immediate =
      calls.size();
  calls.push_back(call);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!parameter_named(decoder, results[i]))
      emit_parameter_load(decoder, decoder.output(results[i]), call.results[i]);
  }
}

void decode_return(Decoder& decoder) {
  decoder.modifiers().take(".uni");
  for (const auto& [slot, span] : decoder.register_results())
    emit_parameter_store(decoder, slot, span);
  decoder.emit(decoder.in_kernel() ? end_threads : leave, {}, {}).flow = Instruction::Flow::end;
}

void decode_exit(Decoder& decoder) {
  decoder.emit(end_threads, {}, {}).flow = Instruction::Flow::end;
}

void decode_trap(Decoder& decoder) {
  decoder.emit(trap, {}, {}).flow = Instruction::Flow::end;
}

void decode_sleep(Decoder& decoder) {
  decoder.modifiers().take(".u32");
  decoder.emit(sleep_a_while, {}, {});
}

}  // namespace cukiln::detail::emulator
