#pragma once

#include <string>

#include "ptx/checks/accesses.hpp"
#include "ptx/checks/shadows.hpp"

namespace cukiln::detail::ptx {

/// Writes the test of bounds and alignment that goes before an access.
class AccessChecks {
 public:
  AccessChecks(const Body& body, const Provenance& provenance, WholeProgram& program,
               Routines& routines, Shadows& shadows)
      : body_(body),
        provenance_(provenance),
        program_(program),
        routines_(routines),
        shadows_(shadows) {}

  /// What happens if it fails is added to `exits`, which follow the function's body. Without those,
  /// the fault is only noted, and %ck_failed is set.
  std::string check(const Instruction& instruction, MemoryAccess access, std::string* exits);

 private:
  bool is_surely_right(const MemoryAccess& access, const Variable& variable) const;
  /// Puts the address in %ck_at32 or %ck_at64, and finds its bounds.
  std::string locate(const MemoryAccess& access, int width, BoundsText& bounds);
  /// Puts the size of an access whose extent is not fixed in %ck_bytes.
  std::string measure(const MemoryAccess& access) const;
  /// Sets %ck_p if the access leaves its bounds, or is misaligned.
  std::string test(const MemoryAccess& access, int width, const BoundsText& bounds) const;
  std::string by_address(const MemoryAccess& access, const BoundsText& bounds);

  const Body& body_;
  const Provenance& provenance_;
  WholeProgram& program_;
  Routines& routines_;
  Shadows& shadows_;
};

}  // namespace cukiln::detail::ptx
