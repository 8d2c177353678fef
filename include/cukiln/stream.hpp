#pragma once

#include <memory>

#include "cukiln/device.hpp"

struct CUstream_st;
struct CUevent_st;

namespace cukiln::detail {
struct StreamState;
struct EventState;
struct TrackerState;
}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

/// A point in a stream, made by `Stream::record`. Copies are the same event.
class CUKILN_API Event {
 public:
  Event() = default;

  void synchronize() const;
  bool done() const;
  /// Waits for both events, and gives the device's time between them.
  double milliseconds_since(const Event& start) const;
  CUevent_st* handle() const;

 private:
  friend class Stream;
  std::shared_ptr<detail::EventState> state_;
};

/// Where to queue work: a `Stream`, a `CUstream` or `cudaStream_t`, or the default stream.
class StreamRef {
 public:
  StreamRef() = default;
  StreamRef(CUstream_st* handle) : handle_(handle) {}

  CUstream_st* handle() const noexcept { return handle_; }

 private:
  friend class detail::Device;
  friend class Engine;
  CUstream_st* handle_ = nullptr;
  detail::DeviceTag owner_;
};

/// A queue of work that runs in order. Copies are the same stream.
class CUKILN_API Stream {
 public:
  Stream() = default;

  void synchronize() const;
  bool done() const;
  /// An event that is done once the work queued so far is.
  Event record() const;
  /// Work queued from now on starts after `event`. The host does not wait.
  void wait(const Event& event) const;
  CUstream_st* handle() const { return StreamRef(*this).handle(); }

  operator StreamRef() const {
    if (!state_) fail_empty();
    return ref_;
  }

 private:
  friend class Engine;
  [[noreturn]] static void fail_empty();

  StreamRef ref_;
  std::shared_ptr<detail::StreamState> state_;
};

/// Tells when memory of the host's own may be freed: once the work that uses it has ended, in
/// whichever streams, and the graphs that captured such work are gone. Unlike an `Event`, it
/// reports no kernel's fault and ends no capture, so any thread may poll it. Copies are the same
/// tracker.
class CUKILN_API WorkTracker {
 public:
  WorkTracker() = default;

  /// Adds the work that has been queued in `stream` so far.
  void note(StreamRef stream) const;
  bool done() const;
  /// Waits for the work, but not for graphs to be destroyed.
  void wait() const;

 private:
  friend class Engine;
  std::shared_ptr<detail::TrackerState> state_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
