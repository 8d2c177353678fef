#pragma once

#include "cukiln/workers.hpp"
#include "service/workers/worker.hpp"

namespace cukiln::detail {

/// The error for a compile that crashed or passed a limit.
Error explain_worker_failure(const WorkerFailure& failure, const BuildRequest& request,
                             const WorkerOptions& options);

}  // namespace cukiln::detail
