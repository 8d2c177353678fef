#pragma once

#include <cstddef>
#include <vector>

#include "ptx/checks/body.hpp"

namespace cukiln::detail::ptx {

/// Tells which registers hold pointers, and which pointer each was made from. An access is then
/// held to the bounds of that object, however near another one lies. Where that is in doubt, the
/// answer is `number` or `mixed`, and the address alone decides.
class Provenance {
 public:
  /// A register that is set in several places has the last of their kinds in this list.
  enum class Kind {
    number,
    maybe,  ///< 64 bits from memory or a parameter: a pointer or an offset.
    pointer,
    mixed,  ///< Made from several pointers, such as a difference that leads to another object.
  };

  /// How a result gets its bounds.
  struct Flow {
    enum class Way {
      none,
      variable,   ///< `first` names it.
      parameter,  ///< `first` names it.
      lookup,     ///< By its value.
      copy,       ///< Those of `first`.
      convert,    ///< Those of `first`, put through the same instruction.
      select,     ///< Those of `first` or `second`, by the same predicate.
      either,     ///< Those of `first` if they are known, else those of `second`.
    };

    Kind kind = Kind::number;
    Way way = Way::none;
    const Operand* first = nullptr;
    const Operand* second = nullptr;
  };

  explicit Provenance(const Body& body);

  Kind kind_of(const Operand& operand) const;
  Flow flow_of(const Instruction& instruction, const Operand& result) const;

  /// Whether an operand is a register that is worth bounds of its own.
  bool can_have_bounds(const Operand& operand) const;
  /// Whether it points into a variable whichever way the code has gone.
  bool is_always_bounded(const Operand& operand) const;

  /// Asks for the bounds of an operand, and so for those of what it is made from.
  void need(const Operand& operand);
  bool is_needed(int number) const { return number >= 0 && registers_[number].needed; }

 private:
  struct Definition {
    const Instruction* instruction;
    const Operand* result;
  };
  struct Register {
    Kind kind = Kind::number;
    bool may_be_open = false;
    bool needed = false;
    std::vector<std::size_t> definitions{};
    std::vector<std::size_t> readers{};
  };

  Flow of_sum(const Operand& a, const Operand& b) const;
  Flow of_arithmetic(const Instruction& instruction) const;
  Flow of_load(const Instruction& instruction) const;
  Flow of_conversion(const Instruction& instruction, int width) const;
  Flow copied(const Operand& operand) const;
  Flow unknown(const Instruction& instruction) const;
  /// Calls `update` until no register changes; it returns whether its result's has.
  template <class Update>
  void settle(const Update& update);

  const Body& body_;
  std::vector<Definition> definitions_;
  std::vector<Register> registers_;
};

}  // namespace cukiln::detail::ptx
