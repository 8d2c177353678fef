#pragma once

#include <future>
#include <vector>

#include "compile/request.hpp"
#include "cukiln/compiler.hpp"
#include "platform/log.hpp"
#include "platform/process.hpp"

namespace cukiln::detail {

/// The state behind a Compiler, and behind the compiling half of an Engine.
class Workshop {
 public:
  /// Throws `invalid-option`. Touches neither the toolkit nor the disk.
  explicit Workshop(const CompilerOptions& options, Version driver = {});
  ~Workshop();

  /// With the environment's defaults.
  const CompilerOptions& options() const { return options_; }
  const Log& log() const { return log_; }
  CacheCounts counts();

  Image compile(BuildRequest request);
  std::future<Image> compile_async(BuildRequest request);
  /// Throws one error, with the diagnostics of all that failed.
  std::vector<Image> compile_all(std::vector<BuildRequest> requests);
  std::vector<Image> compile_all(const std::vector<Job>& jobs, const Destination& destination);

 private:
  struct Machinery;

  Machinery& machinery();
  Image obtain(const BuildRequest& request);

  const CompilerOptions options_;
  const Log log_;
  const Version driver_;
  PerProcess<Machinery> machinery_;
};

}  // namespace cukiln::detail
