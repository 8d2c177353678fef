#pragma once

#include <atomic>
#include <vector>

#include "compile/request/request.hpp"
#include "cukiln/compiler.hpp"
#include "platform/fork.hpp"
#include "platform/log.hpp"
#include "service/compile_control.hpp"
#include "service/edit_compiler.hpp"
#include "service/workers/program.hpp"

namespace cukiln::detail {

/// The state behind a Compiler, and behind the compiling half of an Engine.
class CompileService final : public EditCompiler {
 public:
  /// Throws `invalid-option`. Touches neither the toolkit nor the cache. If the host's code drops
  /// the last copy from within one of its tasks, it lives to the end of that task.
  static std::shared_ptr<CompileService> make(const CompilerOptions& options, Version driver = {});
  /// Cancels the compiles whose futures nobody can read, and waits for the rest.
  ~CompileService() override;

  /// With the environment's defaults.
  const CompilerOptions& options() const { return options_; }
  const Log& log() const override { return log_; }
  const WorkerProgram& worker_program() const { return program_; }
  CacheCounts counts();

  Image compile(BuildRequest request);
  Future<Image> compile_async(BuildRequest request);
  /// Throws one error, with the diagnostics of all that failed.
  std::vector<Image> compile_all(std::vector<BuildRequest> requests);
  std::vector<Image> compile_all(const std::vector<Job>& jobs, const Destination& destination);
  /// Like `compile_all`, but it also fails for each request that the disk does not have afterwards.
  void warm(const std::vector<BuildRequest>& requests);

  Attempt attempt(BuildRequest request, Tier tier, const std::atomic<bool>& stop) override;
  void run_later(std::function<void()> task) override;

 private:
  class ReadyImages;
  struct ProcessState;

  CompileService(const CompilerOptions& options, Version driver);

  ProcessState& state();
  /// `result` is set before a failure is thrown, if a compiler ran.
  Image compile(BuildRequest request, const CompileControl& control,
                std::shared_ptr<const BuildResult>& result);
  Image obtain(const BuildRequest& request, const CompileControl& control,
               std::shared_ptr<const BuildResult>& result);

  const CompilerOptions options_;
  const Log log_;
  const Version driver_;
  const WorkerProgram program_;
  std::atomic<bool> has_exit_handler_{false};
  std::atomic<bool> is_ending_{false};
  PerProcess<ReadyImages> ready_;
  PerProcess<ProcessState> state_;
};

}  // namespace cukiln::detail
