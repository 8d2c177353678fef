#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "device/checked/ranges.hpp"
#include "device/device.hpp"

namespace cukiln::detail {

/// The tables in which kernels look up the pointers that they find in memory. A table is never
/// changed, so a launch sees the ranges as they were when it was queued.
class RangeTables {
 public:
  /// `stream` waits for no other.
  RangeTables(Device& device, CUstream_st* stream) : device_(device), stream_(stream) {}

  /// A table of `known`, which may be null, and of those `others` that overlap none of it. Null if
  /// that is nothing.
  OwnedMemory get(const std::shared_ptr<const RangeList>& known, const RangeList& others);

 private:
  using Key = std::pair<std::shared_ptr<const RangeList>, std::map<std::uint64_t, std::uint64_t>>;

  Device& device_;
  CUstream_st* stream_;
  std::mutex mutex_;
  std::map<Key, OwnedMemory> tables_;
};

}  // namespace cukiln::detail
