#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ptx/checks/provenance.hpp"
#include "ptx/checks/routines.hpp"
#include "ptx/checks/whole_program.hpp"

namespace cukiln::detail::ptx {

/// Keeps the bounds of each pointer in registers beside its own. The assembler removes the copies,
/// and reads the bounds of a kernel's arguments straight from the parameters.
class Shadows {
 public:
  /// `words` are the parts of the parameters whose bounds come with the context. Up to `most_words`
  /// of them are added as the code turns out to need them.
  Shadows(const Body& body, const Provenance& provenance, WholeProgram& program, Routines& routines,
          std::vector<PointerWord> words, std::size_t most_words);

  /// Open bounds for an operand that has none.
  BoundsText of(const Operand& operand, int width) const;
  /// Sets `bounds` to those of a variable, given a register that is `offset` past its start.
  std::string span_variable(const Variable& variable, std::string_view address,
                            std::uint64_t offset, const BoundsText& bounds, int width);
  std::string look_up(std::string_view pointer, const BoundsText& bounds, bool may_be_end);

  std::string prologue();
  /// Code for either side of an instruction. It applies the instruction's guard itself.
  struct Update {
    std::string before{};
    std::string after{};
  };
  Update follow(const Instruction& instruction);

  const std::vector<PointerWord>& words() const { return words_; }
  bool reads_table() const { return reads_table_; }

 private:
  static BoundsText registers_of(int number);
  std::optional<std::size_t> slot_of(PointerWord word);
  std::string derive(const Instruction& instruction, const Provenance::Flow& flow,
                     const BoundsText& bounds, int width) const;

  const Body& body_;
  const Provenance& provenance_;
  WholeProgram& program_;
  Routines& routines_;
  std::vector<PointerWord> words_;
  std::size_t most_words_;
  bool reads_table_ = false;
};

}  // namespace cukiln::detail::ptx
