#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "platform/child.hpp"
#include "service/compile_control.hpp"
#include "service/workers/program.hpp"
#include "service/workers/protocol.hpp"

namespace cukiln::detail {

/// Thrown if no worker can be started.
struct NoWorker {
  std::string cause;
};

/// Why a compile did not come to an end.
struct WorkerFailure {
  enum class Kind { time, memory, death };

  Kind kind = Kind::death;
  int signal = 0;        ///< 0 if unknown.
  std::string output{};  ///< What the worker printed.
  /// If it read precompiled headers on disk, those that may be removed.
  std::optional<std::vector<std::string>> headers{};
};

/// The host's side of one worker process. After an exception it is of no more use.
class Worker {
 public:
  using Clock = std::chrono::steady_clock;

  /// Throws NoWorker.
  Worker(const WorkerProgram& program, const CompileControl& control);

  /// `request` is encoded. Throws WorkerFailure, Stopped, and whatever `find_header` throws.
  WorkReport compile(const WorkOrder& order, std::string_view request,
                     const FindHeader& find_header, const CompileControl& control);
  /// Returns `digest_of_output` for an encoded HeaderTrial, or nothing if NVRTC has refused its
  /// precompiled header. Throws WorkerFailure.
  std::string try_input(const WorkOrder& order, std::string_view input);
  /// Returns at once.
  void precompile();
  bool is_precompiling();
  std::size_t resident_bytes() const { return child_->resident_bytes(); }

 private:
  /// Returns what went wrong, or nothing.
  std::string start(const std::string& program, const CompileControl& control);
  /// Gives an order, answers the worker's questions, and returns its report.
  std::string exchange(const WorkOrder& order, message::Kind kind, std::string_view body,
                       const FindHeader& find_header, const CompileControl& control);

  std::unique_ptr<Child> child_;
  bool precompiling_ = false;
};

}  // namespace cukiln::detail
