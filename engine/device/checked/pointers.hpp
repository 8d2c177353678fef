#pragma once

#include <span>
#include <vector>

#include "cukiln/argument.hpp"
#include "device/checked/ranges.hpp"
#include "device/device.hpp"
#include "ptx/checks/rewrite.hpp"

namespace cukiln::detail {

struct PointerArgument {
  ptx::PointerWord word;
  MemoryRange range;
};

/// What the arguments of one launch point to.
struct LaunchPointers {
  std::vector<ptx::Bounds> bounds{};  ///< For each word that was asked for.
  std::vector<PointerArgument> known{};
  RangeList live{};  ///< The objects among those that have not been freed.
};

/// Throws `invalid-argument` for a pointer to host memory that the device cannot reach.
LaunchPointers find_pointers(Device& device, KnownRanges& ranges, const Signature& signature,
                             std::span<const ArgumentData> arguments,
                             const std::vector<ptx::PointerWord>& words);

}  // namespace cukiln::detail
