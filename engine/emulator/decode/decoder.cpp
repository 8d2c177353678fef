#include "emulator/decode/decoder.hpp"

#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "emulator/decode/data_flow.hpp"
#include "emulator/decode/layout.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/memory/addresses.hpp"

namespace cukiln::detail::emulator {
namespace {

std::uint32_t skew_of_locals(const ptx::Function& function) {
  std::uint64_t alignment = 1;
  for (const auto& statement : function.body) {
    const auto* variable = std::get_if<ptx::Variable>(&statement);
    if (variable != nullptr && variable->space == ".local")
      alignment = std::max(alignment, alignment_of(*variable));
  }
  return skew_for(alignment);
}

bool uses_stack(const ptx::Function& function) {
  return std::any_of(function.body.begin(), function.body.end(), [](const auto& statement) {
    const auto* instruction = std::get_if<ptx::Instruction>(&statement);
    return instruction != nullptr &&
           is_listed(instruction->opcode, "alloca stacksave stackrestore");
  });
}

}  // namespace

std::uint64_t alignment_of(const ptx::Variable& variable) {
  return std::max<std::uint64_t>(
      {variable.alignment, ptx::size_of_type(variable.type) * variable.lanes, 1});
}

bool lives_in_frame(const ptx::Variable& variable) {
  const auto space = space_named(variable.space);
  return variable.space == ".reg" || space == Space::local || space == Space::parameter;
}

Decoder::Decoder(Program& program, Program::Global& global)
    : program_(program),
      global_(global),
      function_{.symbol = global.function.symbol},
      position_(global.definition->position),
      scopes_(1) {}

void Decoder::decode() {
  const auto& definition = *global_.definition;
  find_labels();
  if (program_.is_checked()) function_.local_skew = skew_of_locals(definition);
  declare_parameters();
  if (uses_stack(definition)) {
    function_.allocates = true;
    stack_pointer_ = emit_value(offset_handler(), {constant(0), constant(0)});
  }
  for (const auto& statement : definition.body) decode_statement(statement);
  const ptx::Instruction implied{.position = position_, .opcode = "ret"};
  decode_instruction(implied);

  for (auto& instruction : function_.code) {
    if (instruction.flow == Instruction::Flow::branch)
      instruction.immediate = label_targets_[instruction.immediate];
  }

  function_.code = lay_out(function_.code, jump_handler());
  find_blind_atomics(function_.code, registers_);
  if (program_.is_checked()) {
    find_volatile_data(function_.code, registers_);
    mark_unset_registers(function_.code, registers_);
    function_.gpu_frame_bytes = program_.gpu_frame_bytes(function_);
  }
  function_.registers = share_registers(function_.code, registers_);
  global_.function = std::move(function_);
}

void Decoder::find_labels() {
  std::vector<std::size_t> open{0};
  std::size_t opened = 0;
  for (const auto& statement : global_.definition->body) {
    if (const auto* scope = std::get_if<ptx::Scope>(&statement)) {
      scope->opens ? open.push_back(++opened) : open.pop_back();
    } else if (const auto* label = std::get_if<ptx::Label>(&statement)) {
      labels_[{open.back(), label->name}] = label_targets_.size();
      label_targets_.push_back(0);
    } else if (const auto* directive = std::get_if<ptx::Directive>(&statement)) {
      if (directive->name == ".branchtargets")
        labelled_directives_[label_targets_.size() - 1] = directive;
    }
  }
}

void Decoder::declare_parameters() {
  const auto& definition = *global_.definition;
  std::uint64_t end = 0;
  for (const auto& variable : definition.parameters) {
    if (!in_kernel()) {
      function_.parameters.push_back(declare_formal(variable, false));
      continue;
    }
    const Span span{static_cast<std::uint32_t>(round_up(end, alignment_of(variable))),
                    static_cast<std::uint32_t>(variable.size())};
    end = span.offset + span.size;
    function_.parameters.push_back(span);
    scopes_[0].names[variable.name] = {.variable = &variable,
                                       .space = Space::parameter,
                                       .span = span,
                                       .is_kernel_parameter = true};
  }
  for (const auto& variable : definition.results)
    function_.results.push_back(declare_formal(variable, true));
}

Span Decoder::declare_formal(const ptx::Variable& variable, bool is_result) {
  const auto symbol = declare(variable);
  if (!symbol.is_register) return symbol.span;
  if (variable.lanes > 1 || variable.size() > 8) refuse("a parameter in a vector register");
  const auto size = std::max<std::uint64_t>(variable.size(), 1);
  const RegisterParameter parameter{register_slot(symbol, 0), reserve_parameter(size, size)};
  if (is_result) {
    register_results_.push_back(parameter);
  } else {
    emit_parameter_load(*this, parameter.slot, parameter.span);
  }
  return parameter.span;
}

void Decoder::require_size(std::uint64_t bytes) const {
  if (bytes > max_stack_bytes)
    refuse(fmt::format("a frame of {} bytes: a thread has at most {}", bytes, max_stack_bytes));
}

Span Decoder::reserve_parameter(std::uint64_t size, std::uint64_t alignment) {
  const auto offset = round_up(parameter_bytes_, alignment);
  require_size(std::max(size, offset + size));
  parameter_bytes_ = offset + size;
  function_.parameter_bytes = std::max(function_.parameter_bytes, parameter_bytes_);
  return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)};
}

Decoder::Symbol Decoder::declare(const ptx::Variable& variable) {
  Symbol symbol{.variable = &variable,
                .space = space_named(variable.space).value_or(Space::generic)};
  if (!lives_in_frame(variable)) {
    symbol.global = &program_.inner_variable(variable);
  } else if (symbol.space == Space::parameter) {
    symbol.span = reserve_parameter(variable.size(), alignment_of(variable));
  } else if (symbol.space == Space::local) {
    const auto offset = round_up(function_.local_bytes, alignment_of(variable));
    require_size(std::max(variable.size(), offset + variable.size()));
    symbol.span = {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(variable.size())};
    function_.local_bytes = symbol.span.offset + symbol.span.size;
  } else {
    symbol.is_register = true;
  }
  return scopes_.back().names[variable.name] = symbol;
}

void Decoder::decode_statement(const ptx::Statement& statement) {
  if (const auto* instruction = std::get_if<ptx::Instruction>(&statement)) {
    decode_instruction(*instruction);
  } else if (const auto* variable = std::get_if<ptx::Variable>(&statement)) {
    declare(*variable);
  } else if (const auto* here = std::get_if<ptx::Label>(&statement)) {
    label_targets_[label(here->name)] = function_.code.size();
  } else if (const auto* scope = std::get_if<ptx::Scope>(&statement); scope != nullptr) {
    if (scope->opens) {
      scopes_.push_back({.id = ++scopes_opened_, .parameter_bytes = parameter_bytes_});
    } else {
      parameter_bytes_ = scopes_.back().parameter_bytes;
      scopes_.pop_back();
    }
  }
}

void Decoder::decode_instruction(const ptx::Instruction& instruction) {
  source_ = &instruction;
  position_ = instruction.position;
  modifiers_ = Modifiers(instruction.modifiers);
  guard_ = no_slot;
  if (!instruction.guard.empty())
    guard_ = input({.kind = ptx::Operand::Kind::name, .name = instruction.guard});
  decode_by_family(*this);
  if (!modifiers_.empty()) refuse();
}

const ptx::Operand& Decoder::operand(std::size_t index) const {
  if (index >= operand_count()) refuse();
  return source_->operands[index];
}

void Decoder::refuse() const {
  std::string spelling(opcode());
  for (const auto modifier : source_->modifiers) spelling += modifier;
  refuse(fmt::format("the instruction '{}'", spelling));
}

void Decoder::refuse(std::string_view what) const {
  fail(program_.blame(
      {program_.site_of(global_.unit, position_)},
      {.code = code::not_emulated,
       .message = fmt::format("the emulator does not run {}", what),
       .notes = {fmt::format("in '{}'", split_function(demangle(function_.symbol)).name)},
       .fix = "run this kernel on a GPU, or give it another path that a define selects"}));
}

Instruction& Decoder::emit(Handler handler, const Slots& outputs, const Slots& inputs) {
  Instruction instruction{
      .run = handler,
      .guard = guard_,
      .guard_flip = source_ != nullptr && source_->guard_negated ? all_lanes : 0,
      .outputs = static_cast<std::uint8_t>(outputs.size()),
      .inputs = static_cast<std::uint8_t>(inputs.size()),
      .site = program_.site_of(global_.unit, position_)};
  if (outputs.size() + inputs.size() > instruction.operands.size()) refuse();
  std::copy(inputs.begin(), inputs.end(),
            std::copy(outputs.begin(), outputs.end(), instruction.operands.begin()));
  return function_.code.emplace_back(instruction);
}

Slot Decoder::emit_value(Handler handler, const Slots& inputs, std::uint64_t immediate) {
  auto& instruction = emit(handler, {temporary()}, inputs);
  instruction.guard = no_slot;
  instruction.spread = Spread::whole;
  instruction.immediate = immediate;
  return instruction.operands[0];
}

std::uint64_t Decoder::label(std::string_view name) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = labels_.find({scope->id, name}); found != labels_.end())
      return found->second;
  }
  refuse(fmt::format("a jump to '{}'", name));
}

const std::vector<std::string_view>& Decoder::branch_targets(std::string_view name) const {
  const auto found = labelled_directives_.find(label(name));
  if (found == labelled_directives_.end()) refuse();
  return found->second->tokens;
}

}  // namespace cukiln::detail::emulator
