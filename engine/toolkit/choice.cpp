#include "toolkit/choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "diagnostics/text.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

struct ToolkitRank {
  FoundToolkit toolkit;
  std::size_t root = 0;
  bool is_too_new = false;
  /// The user named it, and it would take no part from another toolkit.
  bool is_named = false;
  std::vector<std::string> lacks{};

  auto order() const {
    return std::tuple(is_too_new, is_named ? root : SIZE_MAX, lacks.size(), -toolkit.release.major,
                      -toolkit.release.minor);
  }
};

void take_stock(ToolkitRank& rank, const SearchPlaces& places) {
  const auto& nvrtc = rank.toolkit.nvrtc;
  const auto release = rank.toolkit.release;
  auto& lacks = rank.lacks;
  if (libraries_beside(nvrtc, "libnvrtc-builtins.so." + to_string(release)).empty())
    lacks.emplace_back("NVRTC's built-ins");
  const auto linkers = libraries_beside(nvrtc, fmt::format("libnvJitLink.so.{}", release.major));
  if (linkers.empty() || release_of(linkers.front()).value_or(release) < release)
    lacks.push_back("nvJitLink " + to_string(release));
  const auto headers = headers_beside(nvrtc);
  if (headers.version != release) lacks.push_back("the headers of CUDA " + to_string(release));
  rank.is_named = rank.root < places.named && lacks.empty();

  for (const auto& [header, package] : {std::pair{compiler_header, "the headers in crt/"},
                                        {cccl_header, "CCCL"},
                                        {curand_header, "cuRAND's headers"}}) {
    if (!headers.has(header)) lacks.emplace_back(package);
  }
}

std::string why_passed_over(const ToolkitRank& rank, const ToolkitRank& best, int driver_major) {
  if (rank.is_too_new && !best.is_too_new)
    return fmt::format("this driver or GPU takes code from CUDA {} alone", driver_major);
  if (rank.lacks.size() > best.lacks.size() || (!rank.lacks.empty() && !best.is_named))
    return "it lacks " + join(rank.lacks);
  if (best.is_named) return "another is named by CUDA_HOME or CUDA_PATH, or ships with the program";
  return rank.toolkit.release < best.toolkit.release ? "it is older" : "another comes first";
}

}  // namespace

std::vector<FoundToolkit> rank_toolkits(const SearchPlaces& places, int driver_major) {
  std::vector<ToolkitRank> ranks;
  for (std::size_t root = 0; root < places.roots.size(); ++root) {
    for (const auto& nvrtc : find_nvrtc(places.roots[root])) {
      const auto is_same = [&nvrtc](const auto& rank) { return rank.toolkit.nvrtc == nvrtc; };
      if (std::any_of(ranks.begin(), ranks.end(), is_same)) continue;
      const int major = parse_count(nvrtc.substr(nvrtc.rfind('.') + 1));
      ranks.push_back({{nvrtc, {major}}, root, driver_major != 0 && major > driver_major});
    }
  }
  if (ranks.size() == 1) return {ranks.front().toolkit};  // A cache hit need not wait for more.

  for (auto& rank : ranks) {
    rank.toolkit.release = release_of(rank.toolkit.nvrtc).value_or(rank.toolkit.release);
    take_stock(rank, places);
  }
  std::stable_sort(ranks.begin(), ranks.end(),
                   [](const auto& a, const auto& b) { return a.order() < b.order(); });
  std::vector<FoundToolkit> toolkits;
  for (const auto& rank : ranks) {
    auto& toolkit = toolkits.emplace_back(rank.toolkit);
    if (toolkits.size() > 1) toolkit.passed_over = why_passed_over(rank, ranks[0], driver_major);
  }
  return toolkits;
}

}  // namespace cukiln::detail
