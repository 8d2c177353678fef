#pragma once

#include <span>
#include <vector>

#include "module/state.hpp"

namespace cukiln::detail {

/// A launch that has passed its checks. It refers to the Launch and the arguments that it was made
/// from, and is good until the next swap.
struct PreparedLaunch {
  DeviceFunction* function = nullptr;  ///< Null if the launch is empty.
  Shape shape{};
  std::vector<const MovingMemory*> variables{};

  void queue(void** values) const {
    if (function == nullptr) return;
    function->launch(shape, values);
    for (const auto* memory : variables) memory->note_use(shape.stream);
  }
};

/// Under the device's swap lock. Converts `arguments` in place.
PreparedLaunch prepare_launch(const KernelState& state, const Launch& launch,
                              std::span<ArgumentData> arguments);

}  // namespace cukiln::detail
