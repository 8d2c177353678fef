#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "compile/messages/tool_log.hpp"
#include "toolkit/toolkit.hpp"

namespace cukiln::detail {

struct LinkerInput {
  enum class Kind { ptx, cubin, lto_ir, library };

  Kind kind;
  const std::string& name;
  const std::string& bytes;
};

struct LinkerOutput {
  enum class Failure { none, options, input, linking };

  Failure failure = Failure::none;
  std::size_t failed_input = 0;
  std::string code{};  ///< The cubin, or PTX if "-ptx" is among the arguments.
  std::string error_log{};
  std::string info_log{};
};

/// Assembles and links with nvJitLink.
LinkerOutput run_linker(const Toolkit& toolkit, const std::vector<std::string>& arguments,
                        const std::vector<LinkerInput>& inputs);

/// What the assembler has against some PTX.
std::vector<LogMessage> assembler_errors(const std::string& ptx, Architecture target,
                                         const Toolkit& toolkit);

}  // namespace cukiln::detail
