#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/cache.hpp"
#include "cukiln/future.hpp"
#include "cukiln/image.hpp"
#include "cukiln/log.hpp"
#include "cukiln/options.hpp"
#include "cukiln/source.hpp"
#include "cukiln/workers.hpp"

namespace cukiln::detail {
class CompileService;
}

namespace cukiln::inline CUKILN_RELEASE {

struct CompilerOptions {
  /// The only place to look for the CUDA toolkit. Default: CUKILN_TOOLKIT, else a search.
  std::string toolkit_dir{};
  LogOptions log{};
  CacheOptions cache{};
  WorkerOptions workers{};
};

/// Turns sources into images. Needs no GPU and no driver. Safe to use from many threads.
/// Copies are the same compiler, and the last one waits for the compiles whose futures are held.
class CUKILN_API Compiler {
 public:
  explicit Compiler(const CompilerOptions& options = {});
  Compiler(const Compiler&) = default;
  Compiler& operator=(const Compiler&) = default;
  ~Compiler() = default;

  /// `target` is "sm_90", "sm_90a" or "sm_100f" for a cubin, or "compute_90" for PTX alone.
  Image compile(const Source& source, std::string_view target, const Options& options = {}) const;
  /// Returns at once. The future throws what `compile` would.
  Future<Image> compile_async(const Source& source, std::string_view target,
                              const Options& options = {}) const;
  /// In parallel. If some fail, the rest are cached, and one Error has all the diagnostics.
  std::vector<Image> compile_all(const std::vector<Job>& jobs, std::string_view target) const;

  /// Writes one file with an image for each target, and PTX for later GPUs. As a Source, it needs
  /// no toolkit. Returns the images, which have the warnings.
  std::vector<Image> write_bundle(const std::string& path, const Source& source,
                                  const std::vector<std::string>& targets,
                                  const Options& options = {}) const;

  CacheCounts cache_counts() const;

 private:
  std::shared_ptr<detail::CompileService> compile_service_;
};

/// Compiles the requests that `CacheOptions::record` has written to `list` into the cache on disk.
/// Those of an Engine are compiled for each of `gpus`, such as "sm_90", or else for the device that
/// they were made on. It needs no GPU, and fails as `compile_all` does.
CUKILN_API CacheCounts warm_cache(const std::string& list,
                                  const std::vector<std::string>& gpus = {},
                                  const CompilerOptions& options = {});

}  // namespace cukiln::inline CUKILN_RELEASE
