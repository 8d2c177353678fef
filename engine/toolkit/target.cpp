#include "toolkit/target.hpp"

#include <algorithm>
#include <array>

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

using Variant = Architecture::Variant;

struct LastToolkit {
  int up_to_architecture;
  const char* release;
};

constexpr std::array<LastToolkit, 5> last_toolkits{{
    {13, "6.5"},
    {21, "8.0"},
    {32, "10.2"},
    {37, "11.8"},
    {72, "12.9"},
}};

bool has_variant(Architecture architecture, const ToolkitInfo& toolkit) {
  switch (architecture.variant) {
    case Variant::specific: return architecture.number >= 90;
    case Variant::family: return architecture.number >= 100 && toolkit.abilities.family_targets;
    default: return true;
  }
}

std::string supported_note(const ToolkitInfo& toolkit) {
  std::vector<std::string> names;
  for (const int number : toolkit.architectures) names.push_back(to_string(Architecture{number}));
  return fmt::format("CUDA {} compiles for {}", to_string(toolkit.version), join(names));
}

[[noreturn]] void fail_too_old(Architecture architecture, const ToolkitInfo& toolkit) {
  std::string fix = "use an older toolkit";
  for (const auto& last : last_toolkits) {
    if (architecture.number > last.up_to_architecture) continue;
    fix = architecture.number >= 50
              ? fmt::format(
                    "use CUDA {}, the last toolkit that supports it (pip install "
                    "nvidia-cuda-nvrtc-cu12 nvidia-nvjitlink-cu12), and name it in CUKILN_TOOLKIT",
                    last.release)
              : fmt::format(
                    "use a newer GPU: the last toolkit that supports this one is CUDA {}, "
                    "and cukiln needs CUDA 12 or later",
                    last.release);
    break;
  }
  fail({.code = code::architecture_mismatch,
        .message = fmt::format("{} is older than any architecture that CUDA {} supports",
                               to_string(architecture), to_string(toolkit.version)),
        .notes = {supported_note(toolkit)},
        .fix = fix});
}

}  // namespace

std::string to_string(const Target& target) {
  return to_string(target.architecture, target.ptx_only ? "compute_" : "sm_");
}

Target choose_target(Architecture gpu, const ToolkitInfo& toolkit, Version driver) {
  const auto& known = toolkit.architectures;
  const auto newer = std::upper_bound(known.begin(), known.end(), gpu.number);
  if (newer == known.begin()) fail_too_old(gpu, toolkit);
  require_driver_for(toolkit.version, driver);

  const int nearest = *(newer - 1);
  const Architecture special{nearest, nearest == gpu.number ? Variant::specific : Variant::family};
  Target target{has_variant(special, toolkit) && ptx_runs_on(special, gpu) ? special
                                                                           : Architecture{nearest}};
  if (nearest == gpu.number) return target;

  // A driver cannot read PTX that is newer than itself, but may still load the cubin.
  target.ptx_only = newest_ptx(toolkit.version) <= newest_ptx(driver);
  if (!target.ptx_only && !cubin_runs_on(target.architecture, gpu)) {
    fail(code::driver_too_old,
         fmt::format("CUDA {} can give {} only PTX, which a driver for CUDA {} cannot read",
                     to_string(toolkit.version), to_string(gpu), to_string(driver)),
         fmt::format("update the driver to one for CUDA {} or later", to_string(toolkit.version)));
  }
  target.warning = Diagnostic{
      .severity = Severity::warning,
      .code = code::toolkit_mismatch,
      .message = fmt::format("CUDA {} does not know this GPU ({}); compiling {} for {} instead",
                             to_string(toolkit.version), to_string(gpu),
                             target.ptx_only ? "PTX" : "a cubin", to_string(target)),
      .fix = "install a newer toolkit to use all of the GPU's features"};
  return target;
}

Target parse_target(std::string_view text) {
  const auto architecture = parse_architecture(text);
  if (!architecture) {
    fail(code::invalid_option, fmt::format("'{}' is not an architecture", text),
         "write it like sm_90, sm_90a or sm_100f, or compute_90 for PTX alone");
  }
  return {*architecture, text.starts_with("compute_")};
}

void require_supported(Architecture architecture, const ToolkitInfo& toolkit) {
  const auto& known = toolkit.architectures;
  if (known.empty() || architecture.number < known.front()) fail_too_old(architecture, toolkit);
  const bool listed = std::binary_search(known.begin(), known.end(), architecture.number);
  if (listed && has_variant(architecture, toolkit)) return;
  fail({.code = code::architecture_mismatch,
        .message = fmt::format("CUDA {} cannot compile for {}", to_string(toolkit.version),
                               to_string(architecture)),
        .notes = {supported_note(toolkit)},
        .fix = listed ? "drop the suffix: 'a' starts with sm_90, and 'f' with sm_100 in CUDA 12.9"
                      : "choose one of those, or install a toolkit that knows this architecture"});
}

void require_driver_for(Version toolkit, Version driver) {
  if (toolkit.major <= driver.major) return;
  const char* branch = toolkit.major == 12   ? " (525 or later)"
                       : toolkit.major == 13 ? " (580 or later)"
                                             : "";
  auto fix = fmt::format("update to a driver for CUDA {}{}", toolkit.major, branch);
  if (driver.major >= 12) fix += fmt::format(", or use a CUDA {} toolkit", driver.major);
  fail(code::driver_too_old,
       fmt::format("the toolkit is CUDA {}, but the driver supports only CUDA {}",
                   to_string(toolkit), to_string(driver)),
       fix);
}

}  // namespace cukiln::detail
