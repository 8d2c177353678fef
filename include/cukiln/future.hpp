#pragma once

#include <memory>

#include "cukiln/export.h"

namespace cukiln::detail {
template <class T>
struct Pending;
}

namespace cukiln::inline CUKILN_RELEASE {

/// An `Image` or a `Reload` that is on its way. Copies share it, and dropping them does not wait.
template <class T>
class CUKILN_API Future {
 public:
  Future() = default;

  /// Waits. Each call returns the result, or throws what the work threw.
  T get() const;
  /// Whether `get` would return at once. It first waits for up to so many seconds.
  bool done(double wait_seconds = 0) const;
  /// Stops the work for all copies, without waiting. Returns false if it has ended already.
  /// Otherwise `get` throws `cancelled`, and a reload's text is withdrawn.
  bool cancel() const;

 private:
  friend struct detail::Pending<T>;
  std::shared_ptr<const detail::Pending<T>> pending_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
