#pragma once

#include "differential/operands.hpp"

namespace test::differential {

/// Some PTX that reads the registers i0, i1... and writes o0 and o1.
///
/// It may use the registers p, r and w (a predicate, 32 and 64 bits), and 16 bytes of memory at the
/// addresses `global`, `shared` and `local`, each of which is in the space of its name.
struct Case {
  std::string name;
  std::string code;
  std::vector<Kind> outputs;
  std::vector<Kind> inputs;
  /// Has the same results, by the emulator's vector code. Empty if there is none.
  std::string vectorized_code{};
};

/// Every form in the emulator's table of arithmetic, and then the instructions that move data.
std::vector<Case> all_cases();

/// For `Answer::is_close`. Empty for a case whose result PTX defines.
decltype(Answer::is_close) tolerance_of(const Case& instruction);

}  // namespace test::differential
