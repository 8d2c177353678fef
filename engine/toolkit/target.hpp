#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/diagnostic.hpp"
#include "toolkit/abilities.hpp"
#include "toolkit/architecture.hpp"

namespace cukiln::detail {

struct ToolkitInfo {
  Version version;
  std::vector<int> architectures;  ///< Ascending.
  NvrtcAbilities abilities{};
};

/// What to generate code for.
struct Target {
  Architecture architecture{};
  bool ptx_only = false;  ///< The driver makes the machine code.
  std::optional<Diagnostic> warning{};
};

/// "sm_90a", or "compute_90" for PTX alone.
std::string to_string(const Target& target);

/// The best code that this NVRTC can produce and this driver can load.
Target choose_target(Architecture gpu, const ToolkitInfo& toolkit, Version driver);

/// Reads a target that the user named.
Target parse_target(std::string_view text);
/// Throws unless the toolkit generates code for `architecture`.
void require_supported(Architecture architecture, const ToolkitInfo& toolkit);
/// Throws unless the driver loads cubins from this release of the toolkit.
void require_driver_for(Version toolkit, Version driver);

/// The driver's release, or the last one that compiles for this GPU if that is older.
inline Version newest_cuda_for(Architecture gpu, Version driver) {
  return gpu.number < 75 && driver.major > 12 ? Version{12, 9} : driver;
}

}  // namespace cukiln::detail
