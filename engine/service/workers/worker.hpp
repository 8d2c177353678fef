#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>

#include "cukiln/workers.hpp"
#include "platform/child.hpp"
#include "service/workers/protocol.hpp"

namespace cukiln::detail {

/// Thrown if no worker can be started.
struct NoWorker {
  std::string cause;
};

/// Thrown if the host has no more use for a compile.
struct Stopped {};

/// Why a compile did not come to an end.
struct WorkerFailure {
  enum class Kind { time, memory, death };

  Kind kind = Kind::death;
  int signal = 0;        ///< 0 if unknown.
  std::string output{};  ///< What the worker printed.
};

/// The host's side of one worker process. After an exception it is of no more use.
class Worker {
 public:
  using Clock = std::chrono::steady_clock;

  /// Throws NoWorker.
  explicit Worker(const WorkerOptions& options);

  /// `request` is encoded. Throws WorkerFailure, Stopped once `stop` is set, and whatever
  /// `find_header` throws.
  WorkReport compile(const WorkOrder& order, std::string_view request,
                     const FindHeader& find_header, const std::atomic<bool>* stop);
  /// Returns at once.
  void precompile();
  bool is_precompiling();
  /// Whether it has so much memory left over that a compile could reach the limit for that.
  bool is_bloated() const;

 private:
  Channel::Message receive(Clock::time_point start, const std::atomic<bool>* stop);

  const WorkerOptions& options_;
  std::optional<Child> child_;
  bool precompiling_ = false;
};

/// `options.program`, or its default.
std::string worker_program(const WorkerOptions& options);

}  // namespace cukiln::detail
