#pragma once

#include <map>
#include <unordered_map>

#include "emulator/arithmetic/values.hpp"
#include "emulator/decode/modifiers.hpp"
#include "emulator/decode/program.hpp"

namespace cukiln::detail::emulator {

std::uint64_t alignment_of(const ptx::Variable& variable);
/// Whether it is a register, a parameter or a local variable.
bool lives_in_frame(const ptx::Variable& variable);
/// A literal as an operand of that kind. PTX converts between the two widths of float.
std::uint64_t literal_bits(ptx::Operand::Kind literal, std::uint64_t bits, Kind wanted);
/// As far as a literal cares: ".f32" gives `f32`.
Kind kind_named(std::string_view type);

/// Decodes one function. It knows names and operands; the families of instructions know the rest,
/// and call it back.
class Decoder {
 public:
  using Slots = std::vector<Slot>;

  /// What a name stands for.
  struct Symbol {
    const ptx::Variable* variable = nullptr;
    Program::Global* global = nullptr;
    bool is_register = false;
    std::uint64_t number = 0;  ///< 3 for %r3, of %r<8>.
    Space space = Space::generic;
    Span span{};  ///< In the frame, or among the kernel's parameters.
    bool is_kernel_parameter = false;
  };
  struct Address {
    Slot base;
    std::uint64_t offset;
  };

  Decoder(Program& program, Program::Global& global);
  void decode();

  // The instruction at hand.
  std::string_view opcode() const { return source_->opcode; }
  const ptx::Instruction& source() const { return *source_; }
  Modifiers& modifiers() { return modifiers_; }
  std::size_t operand_count() const { return source_->operands.size(); }
  const ptx::Operand& operand(std::size_t index) const;
  [[noreturn]] void refuse() const;
  [[noreturn]] void refuse(std::string_view what) const;

  // Operands. In operands.cpp.
  Slot input(const ptx::Operand& operand, Kind kind = Kind::b64);
  Slot output(const ptx::Operand& operand);
  /// A vector's elements, or the halves of a 128-bit register.
  Slots inputs(const ptx::Operand& operand, std::size_t count, Kind kind = Kind::b64);
  Slots outputs(const ptx::Operand& operand, std::size_t count);
  /// Both of "a|b". If there is one only, the second is discarded.
  Slots output_pair(const ptx::Operand& operand);
  Address address(const ptx::Operand& operand, Space space);
  Slot constant(std::uint64_t bits);
  /// With a value of its own in each lane.
  Slot constant(const Row& values);
  Slot temporary() { return registers_++; }
  Slots temporaries(std::size_t count);
  /// Nothing for a register.
  std::optional<std::uint64_t> value_of(Slot slot) const;
  Slot carry();
  /// How much of the room for alloca a thread has taken.
  Slot stack_pointer() const { return stack_pointer_; }
  std::optional<Symbol> find(std::string_view name);

  // Code.
  /// With the guard of the instruction at hand. The reference lasts until the next call.
  Instruction& emit(Handler handler, const Slots& outputs, const Slots& inputs);
  /// Computes an operand, in every lane.
  Slot emit_value(Handler handler, const Slots& inputs, std::uint64_t immediate = 0);
  /// An address as one value, with its offset added.
  Slot emit_address(const ptx::Operand& operand, Space space);
  std::uint64_t label(std::string_view name) const;
  /// The labels of a .branchtargets directive.
  const std::vector<std::string_view>& branch_targets(std::string_view name) const;

  // Calls.
  Program::Global& global() const { return global_; }
  Function& function() { return function_; }
  bool is_checked() const { return program_.is_checked(); }
  int architecture() const { return program_.architecture(); }
  bool in_kernel() const { return global_.definition->is_kernel; }
  /// Room for a .param variable, until the scope ends.
  Span reserve_parameter(std::uint64_t size, std::uint64_t alignment);
  /// The formal parameters and results that are registers, with the bytes that carry them.
  struct RegisterParameter {
    Slot slot;
    Span span;
  };
  const std::vector<RegisterParameter>& register_results() const { return register_results_; }

 private:
  struct Scope {
    std::unordered_map<std::string_view, Symbol> names{};
    std::size_t id = 0;
    std::uint32_t parameter_bytes = 0;
  };

  void find_labels();
  void declare_parameters();
  Span declare_formal(const ptx::Variable& variable, bool is_result);
  Symbol declare(const ptx::Variable& variable);
  void decode_statement(const ptx::Statement& statement);
  void decode_instruction(const ptx::Instruction& instruction);
  void require_size(std::uint64_t bytes) const;

  Slot register_slot(const Symbol& symbol, std::uint64_t part);
  Slot named_register(const Symbol& symbol, const ptx::Operand& operand);
  Slots register_parts(const ptx::Operand& operand, std::size_t count);
  /// In the symbol's own space.
  Address address_of(const Symbol& symbol);

  Program& program_;
  Program::Global& global_;
  Function function_;
  ptx::Position position_;
  const ptx::Instruction* source_ = nullptr;
  Modifiers modifiers_;
  Slot guard_ = no_slot;

  std::vector<Scope> scopes_;
  std::size_t scopes_opened_ = 0;
  std::map<std::pair<std::size_t, std::string_view>, std::uint64_t> labels_;  // By scope.
  std::vector<std::size_t> label_targets_;
  std::map<std::uint64_t, const ptx::Directive*> labelled_directives_;

  std::map<std::tuple<const ptx::Variable*, std::uint64_t, std::uint64_t>, Slot> slots_;
  std::unordered_map<std::uint64_t, Slot> constants_;
  std::map<std::array<std::uint64_t, warp_size>, Slot> patterns_;
  Slot registers_ = 0;
  Slot carry_ = no_slot;
  Slot stack_pointer_ = no_slot;
  std::uint32_t parameter_bytes_ = 0;
  std::vector<RegisterParameter> register_results_;
};

}  // namespace cukiln::detail::emulator
