#include "toolkit/architecture.hpp"

#include <fmt/core.h>

#include <array>

#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

// The PTX minor version of each CUDA 12.x. From CUDA 13 on, the minor versions are equal.
constexpr std::array ptx_8_minor{0, 1, 2, 3, 4, 5, 5, 6, 7, 8};

bool same_family(Architecture a, Architecture b) {
  // sm_101 became sm_110 in CUDA 13, and never belonged with sm_100 and sm_103.
  return a.generation() == b.generation() && (a.number == 101) == (b.number == 101);
}

}  // namespace

std::string to_string(Version version) {
  return fmt::format("{}.{}", version.major, version.minor);
}

Version newest_ptx(Version cuda) {
  const bool listed = cuda.major == 12 && cuda.minor < std::ssize(ptx_8_minor);
  return {cuda.major - 4, listed ? ptx_8_minor.at(cuda.minor) : cuda.minor};
}

Version first_cuda_for_ptx(Version ptx) {
  Version cuda{ptx.major + 4, ptx.minor};
  if (newest_ptx(cuda) < ptx && cuda.minor + 1 < std::ssize(ptx_8_minor)) ++cuda.minor;
  return cuda;
}

std::optional<Architecture> parse_architecture(std::string_view text) {
  if (!text.starts_with("sm_") && !text.starts_with("compute_")) return std::nullopt;
  text.remove_prefix(text.find('_') + 1);
  Architecture result;
  if (text.ends_with('a') || text.ends_with('f')) {
    result.variant =
        text.back() == 'a' ? Architecture::Variant::specific : Architecture::Variant::family;
    text.remove_suffix(1);
  }
  result.number = parse_count(text);
  if (result.number < 10 || result.number > 999) return std::nullopt;
  return result;
}

std::string to_string(Architecture architecture, std::string_view prefix) {
  constexpr std::array suffixes{"", "f", "a"};
  return fmt::format("{}{}{}", prefix, architecture.number,
                     suffixes.at(static_cast<std::size_t>(architecture.variant)));
}

bool cubin_runs_on(Architecture code, Architecture gpu) {
  return same_family(code, gpu) && ptx_runs_on(code, gpu);
}

bool ptx_runs_on(Architecture code, Architecture gpu) {
  switch (code.variant) {
    case Architecture::Variant::specific: return code.number == gpu.number;
    case Architecture::Variant::family: return same_family(code, gpu) && code.number <= gpu.number;
    default: return code.number <= gpu.number;
  }
}

bool ptx_builds_for(Architecture code, Architecture target) {
  return ptx_runs_on(code, target) &&
         (code.variant != Architecture::Variant::specific || target.variant == code.variant);
}

}  // namespace cukiln::detail
