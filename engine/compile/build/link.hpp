#pragma once

#include <string>
#include <vector>

#include "compile/build/unit.hpp"
#include "compile/request/tool_options.hpp"

namespace cukiln::detail {

struct Linked {
  std::string code;  ///< The cubin, or PTX if the linker is given "-ptx".
  std::string log;
  std::vector<Diagnostic> warnings;
};

/// Throws what the tools have against the units, explained. `device_runtime` is the bytes of
/// libcudadevrt.a, or empty. PTX with nothing to link is assembled as a whole program.
Linked link_units(const std::vector<Unit>& units, const std::string& device_runtime,
                  Options options, const CodeSettings& settings, const Toolkit& toolkit);

}  // namespace cukiln::detail
