#include "device/launch_attributes.hpp"

#include <cmath>

#include "device/launch_plan.hpp"

namespace cukiln::detail {
namespace {

void check_l2_window(const L2Window& window, const DeviceFunction& function, Device& device) {
  const auto& limits = device.attribute_limits();
  if (window.bytes > limits.l2_window_bytes) {
    refuse_launch(function,
                  fmt::format("an L2 window of {} bytes exceeds the device's limit of {}",
                              window.bytes, limits.l2_window_bytes),
                  limits.l2_window_bytes > 0
                      ? "give it a subview"
                      : "leave it out: it needs sm_80 or later, without MIG");
  }
  if (!(window.hit_ratio >= 0 && window.hit_ratio <= 1)) {
    refuse_launch(function, fmt::format("its L2 window has a hit ratio of {}", window.hit_ratio),
                  "give one from 0 to 1");
  }
  const double persisting = static_cast<double>(window.bytes) * window.hit_ratio;
  const auto limit = static_cast<double>(limits.persisting_l2_bytes);
  if (window.streaming || persisting <= limit * (1 + 0x1p-22)) return;  // The ratio is rounded.
  refuse_launch(
      function,
      fmt::format("its L2 window would keep {:.0f} bytes, but the device can set aside {}",
                  persisting, limits.persisting_l2_bytes),
      fmt::format("give a hit ratio of at most {:.3f}, or a smaller window",
                  std::floor(1000 * limit / static_cast<double>(window.bytes)) / 1000));
}

void check_carveout(std::size_t bytes, const DeviceFunction& function, const Device& device,
                    const Shape& shape) {
  const auto limit = device.info().shared_bytes_per_multiprocessor;
  if (bytes > limit) {
    refuse_launch(function,
                  fmt::format("a carveout of {} bytes exceeds the {} of shared memory that a "
                              "multiprocessor has",
                              bytes, limit),
                  "ask for no more than that");
  }
  if (const auto needed = function.limits().shared_bytes + shape.shared_bytes; bytes < needed) {
    refuse_launch(function,
                  fmt::format("a carveout of {} bytes is less than the {} that one block needs",
                              bytes, needed),
                  "give it in bytes, for all the blocks that are to share a multiprocessor");
  }
  if (device.driver_version() >= Version{12, 5}) return;
  fail(code::driver_too_old,
       fmt::format("a launch's carveout needs a driver for CUDA 12.5, and this one is for {}",
                   to_string(device.driver_version())),
       "update the driver, or leave the carveout out");
}

}  // namespace

[[gnu::noinline]] void add_attributes(const Launch& launch, const DeviceFunction& function,
                                      Device& device, Shape& shape) {
  if (launch.dependent && device.architecture().number < 90) {
    refuse_launch(function,
                  fmt::format("a dependent launch needs sm_90 or later, and this device is {}",
                              device.info().architecture),
                  "leave `dependent` out");
  }
  if (const auto priority = launch.priority.value_or(0); priority != 0) {
    const int highest = device.attribute_limits().highest_priority;
    if (priority > 0 || priority < highest) {
      refuse_launch(function,
                    fmt::format("a priority of {} is outside the device's range of 0 to {}",
                                priority, highest),
                    "give one in that range: the lower the number, the sooner it runs");
    }
  }
  if (launch.carveout_bytes) check_carveout(*launch.carveout_bytes, function, device, shape);
  if (launch.l2_window.bytes != 0) check_l2_window(launch.l2_window, function, device);
  shape.attributes = &launch;
}

}  // namespace cukiln::detail
