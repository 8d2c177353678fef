#pragma once

#include <functional>
#include <optional>
#include <string>

#include "platform/descriptor.hpp"

namespace cukiln::detail {

/// Work that runs in a copy of this process. It is for workers alone: a host's other threads may
/// hold locks that the copy would never get.
class ForkedTask {
 public:
  explicit ForkedTask(const std::function<std::string()>& work);
  ForkedTask(const ForkedTask&) = delete;
  ForkedTask& operator=(const ForkedTask&) = delete;
  /// Stops the work.
  ~ForkedTask();

  /// Waits for what the work returns. Nothing if it has failed, or could not be started.
  std::optional<std::string> finish();

 private:
  /// Returns whether the work has succeeded.
  bool wait();

  Descriptor result_ = Descriptor::memory_file();
  int process_ = -1;
};

}  // namespace cukiln::detail
