#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "cukiln/export.h"

namespace cukiln::inline CUKILN_RELEASE {

/// The processes that run the compiler.
struct WorkerOptions {
  /// The most that compile at once. With 0 the host compiles, and the limits below do not hold.
  /// Default: CUKILN_WORKERS, else what the process's cores and memory allow.
  std::optional<unsigned> count{};
  /// For one compile. 0 for no limit.
  double timeout_seconds = 300;
  std::size_t memory_bytes = std::size_t{4} << 30;
  /// How long an idle worker with precompiled headers stays. Others stay for at most 5 seconds.
  double idle_seconds = 120;
  /// Default: CUKILN_WORKER_PROGRAM, else the cukiln-worker that came with the library.
  std::string program{};
};

}  // namespace cukiln::inline CUKILN_RELEASE
