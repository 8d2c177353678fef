#pragma once

#include <array>
#include <cstring>

#include "device/cuda/api.hpp"
#include "device/device.hpp"

namespace cukiln::detail::cuda {

using LaunchAttributes = std::array<LaunchAttribute, 6>;

inline bool needs_attributes(const Shape& shape) {
  return shape.cooperative || shape.cluster[0] != 0 || shape.attributes != nullptr;
}

/// Returns how many of them it has filled in.
[[gnu::noinline]] inline unsigned describe_attributes(const Shape& shape, const DeviceInfo& device,
                                                      LaunchAttributes& attributes) {
  unsigned count = 0;
  const auto add = [&](LaunchAttribute::Id id, const auto& value) {
    attributes[count] = {id, {}};
    std::memcpy(attributes[count++].value.data(), &value, sizeof value);
  };
  if (shape.cooperative) add(LaunchAttribute::cooperative, 1);
  if (shape.cluster[0] != 0) add(LaunchAttribute::cluster, shape.cluster);
  if (shape.attributes == nullptr) return count;
  const auto& launch = *shape.attributes;
  if (launch.dependent) add(LaunchAttribute::dependent, 1);
  if (launch.priority) add(LaunchAttribute::priority, *launch.priority);
  if (launch.carveout_bytes) {
    // The driver takes percent, and rounds up to the next size that the hardware has.
    add(LaunchAttribute::carveout, static_cast<unsigned>(100 * *launch.carveout_bytes /
                                                         device.shared_bytes_per_multiprocessor));
  }
  if (const auto& window = launch.l2_window; window.bytes != 0) {
    using Window = AccessPolicyWindow;
    add(LaunchAttribute::l2_window,
        Window{window.address, window.bytes, window.hit_ratio,
               window.streaming ? Window::streaming : Window::persisting,
               window.streaming ? Window::normal : Window::streaming});
  }
  return count;
}

}  // namespace cukiln::detail::cuda
