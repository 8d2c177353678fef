#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "compile/request/request.hpp"
#include "toolkit/toolkit.hpp"

namespace cukiln::detail {

/// The toolkit of one process, loaded at its first use. Safe to use from many threads.
class LazyToolkit {
 public:
  explicit LazyToolkit(ToolSettings settings) : settings_(std::move(settings)) {}

  const Toolkit& toolkit();
  /// Null until then.
  const Toolkit* loaded();
  /// True for one caller alone.
  bool is_news() { return is_news_.exchange(false); }
  Target target_for(const Destination& destination);

 private:
  ToolSettings settings_;
  std::atomic<bool> is_news_{true};
  std::mutex mutex_;
  std::optional<Toolkit> toolkit_;
};

}  // namespace cukiln::detail
