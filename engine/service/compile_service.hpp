#pragma once

#include <future>
#include <vector>

#include "compile/request/request.hpp"
#include "cukiln/compiler.hpp"
#include "platform/log.hpp"
#include "platform/process.hpp"
#include "service/compile_control.hpp"
#include "service/edit_compiler.hpp"

namespace cukiln::detail {

/// The state behind a Compiler, and behind the compiling half of an Engine.
class CompileService final : public EditCompiler {
 public:
  /// Throws `invalid-option`. Touches neither the toolkit nor the disk.
  explicit CompileService(const CompilerOptions& options, Version driver = {});
  ~CompileService() override;

  /// With the environment's defaults.
  const CompilerOptions& options() const { return options_; }
  const Log& log() const override { return log_; }
  CacheCounts counts();

  Image compile(BuildRequest request);
  std::future<Image> compile_async(BuildRequest request);
  /// Throws one error, with the diagnostics of all that failed.
  std::vector<Image> compile_all(std::vector<BuildRequest> requests);
  std::vector<Image> compile_all(const std::vector<Job>& jobs, const Destination& destination);

  Attempt attempt(BuildRequest request, const std::atomic<bool>& stop) override;
  void run_later(std::function<void()> task) override;

 private:
  struct ProcessState;

  ProcessState& state();
  /// `result` is set before a failure is thrown, if a compiler ran.
  Image compile(BuildRequest request, CompileControl control,
                std::shared_ptr<const BuildResult>& result);
  Image obtain(const BuildRequest& request, CompileControl control,
               std::shared_ptr<const BuildResult>& result);

  const CompilerOptions options_;
  const Log log_;
  const Version driver_;
  PerProcess<ProcessState> state_;
};

}  // namespace cukiln::detail
