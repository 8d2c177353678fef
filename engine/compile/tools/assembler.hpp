#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "toolkit/toolkit.hpp"

namespace cukiln::detail {

struct AssemblerOutput {
  std::string cubin{};  ///< Empty after a failure.
  std::string log{};
};

/// Assembles PTX as a whole program, as ptxas and the driver do. nvJitLink can make only
/// relocatable code, which takes more registers and ignores `setmaxnreg`.
///
/// Gives nothing where a file in memory cannot be made and opened by its path.
std::optional<AssemblerOutput> run_assembler(const Toolkit& toolkit, std::string_view ptx,
                                             Architecture target,
                                             const std::vector<std::string>& options);

}  // namespace cukiln::detail
