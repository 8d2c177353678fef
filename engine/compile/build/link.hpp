#pragma once

#include <string>
#include <vector>

#include "compile/build/unit.hpp"
#include "compile/request/tool_options.hpp"

namespace cukiln::detail {

struct Linked {
  std::string cubin;
  std::string log;
  std::vector<Diagnostic> warnings;
};

/// Throws what the linker has against the units, explained. `device_runtime` is the bytes of
/// libcudadevrt.a, or empty.
Linked link_units(const std::vector<Unit>& units, const std::string& device_runtime,
                  const Options& options, const CodeSettings& settings, const Toolkit& toolkit);

}  // namespace cukiln::detail
