#pragma once

#include <string>
#include <vector>

#include "cukiln/compiler.hpp"
#include "cukiln/diagnostic.hpp"

namespace cukiln::inline CUKILN_RELEASE {

/// What a machine has and lacks. The wording is for people and may change.
struct MachineReport {
  struct Fact {
    std::string topic{};
    std::string text{};
  };
  std::vector<Fact> facts{};
  std::vector<Diagnostic> diagnostics{};  ///< Holds no error if kernels can compile and run.
};

/// Examines the driver, the GPUs, the toolkit and its headers. Problems are reported, not thrown.
CUKILN_API MachineReport doctor(const CompilerOptions& options = {});

}  // namespace cukiln::inline CUKILN_RELEASE
