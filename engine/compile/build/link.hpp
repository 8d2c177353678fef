#pragma once

#include <string>
#include <vector>

#include "compile/build/unit.hpp"
#include "compile/messages/tool_log.hpp"

namespace cukiln::detail {

struct Linked {
  std::string cubin;
  std::string log;
  std::vector<Diagnostic> warnings;
};

/// Assembles and links with nvJitLink. `device_runtime` is the bytes of libcudadevrt.a, or empty.
Linked link_units(const std::vector<Unit>& units, const std::string& device_runtime,
                  const Options& options, const CodeSettings& settings, const Toolkit& toolkit);

/// What the assembler has against some PTX.
std::vector<LogMessage> assembler_errors(const std::string& ptx, Architecture target,
                                         const Toolkit& toolkit);

}  // namespace cukiln::detail
