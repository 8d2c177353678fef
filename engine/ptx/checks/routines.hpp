#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "ptx/checks/layout.hpp"
#include "ptx/module.hpp"

/// The pieces of PTX that checked functions are made of. Each is inline, as a call would cost a
/// kernel registers and a stack. They use only PTX 4.1, and leave the carry flag alone.
namespace cukiln::detail::ptx {

/// The parameter that a function gains.
inline constexpr std::string_view context_name = "__cukiln_context";

/// Operands that hold the fields of a Bounds.
struct BoundsText {
  std::string low;
  std::string high;
  std::string object;
};

/// Those of a pointer to no known object, in registers of that many bits.
BoundsText open_bounds(int width);
std::string assign_bounds(const BoundsText& to, const BoundsText& from, int width);
std::string select_bounds(const BoundsText& to, const BoundsText& a, const BoundsText& b,
                          std::string_view predicate, int width);

class Routines {
 public:
  /// Without a context, a function has no table and traps at a fault.
  explicit Routines(bool has_context) : has_context_(has_context) {}

  /// The registers that the routines and their callers work in.
  static std::string declarations();

  std::string fresh_label();
  /// Puts `code` under the instruction's guard.
  std::string unless_skipped(const Instruction& instruction, const std::string& code);
  std::string load_context(std::string_view to, std::size_t offset, int width) const;

  /// Finds the bounds of a generic pointer by its value. One that `may_be_end` of what lies before
  /// its object gets no lower bound.
  std::string look_up(std::string_view pointer, const BoundsText& bounds, bool may_be_end);
  /// The bounds of the block's shared memory, from a 32-bit shared address.
  std::string span_shared(std::string_view address, const BoundsText& bounds) const;
  /// Now and then, ends the thread if any has faulted. For loops, which may wait for that one.
  std::string poll();

  /// Goes to `label` if %ck_p is set and the instruction would run. With `ends_warp`, the other
  /// lanes then exit, as the instruction would use that lane's address all the same.
  static std::string branch(const Instruction& instruction, const std::string& label,
                            bool ends_warp = false);
  static std::string name_fault(std::string_view guard, Action action, std::uint32_t site,
                                std::uint32_t alignment);
  /// Goes to the report, once the registers %ck_fault_* that apply are set.
  static std::string leave(Action action, std::uint32_t site, std::uint32_t alignment = 0);
  /// Records the first fault, and ends the thread.
  std::string report(bool has_assertions);

 private:
  std::string copy_text(std::string_view from, std::size_t offset);

  bool has_context_;
  int labels_ = 0;
};

}  // namespace cukiln::detail::ptx
