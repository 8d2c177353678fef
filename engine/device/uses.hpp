#pragma once

#include <atomic>

struct CUstream_st;

namespace cukiln::detail {

/// The queued work and the host's graphs that use a buffer, a texture or a module. While that work
/// is followed, the object can be freed as soon as it has ended. Otherwise any work that was queued
/// before the object was dropped may be using it.
class Uses {
 public:
  enum class Follow {
    never,
    at_first,  ///< Each use costs an event, which only a temporary is worth.
    always,
  };

  virtual ~Uses() = default;

  bool is_followed() const { return is_followed_.load(std::memory_order_relaxed); }
  /// Its address has gone where cukiln cannot see.
  void lose_track() {
    if (is_followed()) is_followed_.store(false, std::memory_order_relaxed);
  }

  /// After work on it was queued.
  virtual void note(CUstream_st* stream) = 0;
  /// The host vouches that all its uses end before the work that is queued in `stream` from now on.
  virtual void end_in(CUstream_st* stream) = 0;
  /// For the work that is followed `always`. Unlike a wait for the device, this ends no capture.
  virtual void wait() = 0;
  /// Whether that work has ended, and no graph has any. This ends no capture either.
  virtual bool has_ended() = 0;
  /// Whether a graph that captured work on it is alive.
  virtual bool is_in_a_graph() const = 0;
  /// Whether `stream` is being captured, and its graph has no such work yet.
  virtual bool is_new_to_capture(CUstream_st* stream) = 0;

 protected:
  explicit Uses(Follow follow) : is_followed_(follow != Follow::never) {}

  std::atomic<bool> is_followed_;
};

}  // namespace cukiln::detail
