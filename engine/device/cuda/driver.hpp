#pragma once

#include <string>

#include "cukiln/device.hpp"
#include "device/cuda/api.hpp"
#include "toolkit/architecture.hpp"

namespace cukiln::detail::cuda {

/// The driver library, loaded and initialized.
struct Driver : Api {
  std::string path;
  Version version;

  /// Throws, with the reason, if there is no usable driver or this is a forked child.
  static const Driver& get();

  /// Throws unless `status` is success. `doing` completes "failed while ...".
  void check(Status status, const char* doing) const;

  /// At least 1.
  int device_count() const;
  int attribute(DeviceAttribute which, int device) const;
  /// How many the stream's green context has; 0 if it has none. For the null stream, that is the
  /// current context.
  int green_multiprocessors(Stream stream) const;
  DeviceInfo describe_device(int device) const;
};

/// Lets this thread allocate, poll, and wait for a stream of its own, while another is captured.
class OutsideCapture {
 public:
  explicit OutsideCapture(const Driver& driver)
      : driver_(driver), is_changed_(driver.cuThreadExchangeStreamCaptureMode(&mode_) == success) {}
  ~OutsideCapture() {
    if (is_changed_) driver_.cuThreadExchangeStreamCaptureMode(&mode_);
  }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;

 private:
  const Driver& driver_;
  int mode_ = capture_mode_relaxed;
  const bool is_changed_;
};

[[noreturn]] void fail_forked();

}  // namespace cukiln::detail::cuda
