#pragma once

#include <atomic>

namespace cukiln::detail {

/// How one request is served. None of it changes the result.
struct CompileControl {
  const std::atomic<bool>* stop = nullptr;  ///< Once it is set, the compile may throw Stopped.
  bool keeps_in_memory = true;
};

}  // namespace cukiln::detail
