#include <map>

#include "cukiln/compiler.hpp"
#include "diagnostics/report.hpp"
#include "service/cache/cache_places.hpp"
#include "service/cache/request_list.hpp"
#include "service/compile_service.hpp"

namespace cukiln::detail {
namespace {

Architecture gpu_named(const std::string& name) {
  const auto target = parse_target(name);
  if (target.ptx_only || target.architecture.variant != Architecture::Variant::portable) {
    fail(code::invalid_option, fmt::format("'{}' is a target, and no GPU's architecture", name),
         fmt::format("write {}", to_string(Architecture{target.architecture.number})));
  }
  return target.architecture;
}

/// By the newest release of CUDA that the device takes, which decides among the toolkits.
std::map<Version, std::vector<BuildRequest>> requests_for(const std::vector<BuildRequest>& recorded,
                                                          const std::vector<std::string>& gpus) {
  constexpr Version any_driver{99, 0};
  std::vector<Architecture> architectures;
  architectures.reserve(gpus.size());
  for (const auto& gpu : gpus) architectures.push_back(gpu_named(gpu));
  std::map<Version, std::vector<BuildRequest>> requests;
  for (auto request : recorded) {
    auto& destination = request.destination;
    if (destination.named) {
      requests[{}].push_back(request);
    } else if (gpus.empty()) {
      requests[newest_cuda_for(destination.architecture, any_driver)].push_back(request);
    } else {
      // The recorded device's properties stay. They are dependencies, so another GPU only misses.
      for (const auto architecture : architectures) {
        destination = {.architecture = architecture, .facts = destination.facts};
        requests[newest_cuda_for(architecture, any_driver)].push_back(request);
      }
    }
  }
  return requests;
}

}  // namespace
}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

CacheCounts warm_cache(const std::string& list, const std::vector<std::string>& gpus,
                       const CompilerOptions& options) {
  using namespace detail;
  auto own = options;
  own.cache = resolved(options.cache);
  if (own.cache.enabled == false || own.cache.disk_bytes == 0)
    fail(code::invalid_option, "the cache on disk is turned off",
         "turn it on, or unset CUKILN_CACHE");
  const auto requests = requests_for(read_request_list(list), gpus);
  CachePlaces::of(own.cache).inspect(CachePlaces::Purpose::write);

  CacheCounts total;
  std::vector<Diagnostic> diagnostics;
  for (const auto& [driver, group] : requests) {
    const auto service = CompileService::make(own, driver);
    try {
      service->warm(group);
    } catch (const Error& error) {
      diagnostics.insert(diagnostics.end(), error.diagnostics().begin(), error.diagnostics().end());
    }
    const auto counts = service->counts();
    total = {total.memory_hits + counts.memory_hits, total.disk_hits + counts.disk_hits,
             total.misses + counts.misses};
  }
  if (!diagnostics.empty()) throw Error(std::move(diagnostics));
  return total;
}

}  // namespace cukiln::inline CUKILN_RELEASE
