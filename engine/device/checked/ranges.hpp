#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "ptx/checks/layout.hpp"

namespace cukiln::detail {

/// An object in global memory.
struct MemoryRange : ptx::TableEntry {
  enum class Kind { buffer, host_buffer, variable, registered, foreign };

  Kind kind = Kind::buffer;
  std::string symbol{};  ///< Of a variable.

  /// One with nothing around it that is known to be unused.
  static MemoryRange bare(Kind kind, std::uint64_t low, std::uint64_t size) {
    return {{low, low + size, low, low + size}, kind};
  }
};

/// Ranges that do not overlap, in the order of their addresses.
using RangeList = std::vector<MemoryRange>;

/// The one that a pointer is meant for, or null.
const MemoryRange* find_range(const RangeList& ranges, std::uint64_t pointer);

/// The memory of a device that cukiln knows of. Safe to use from many threads.
class KnownRanges : public std::enable_shared_from_this<KnownRanges> {
 public:
  /// The range is known for as long as the result lives. Ranges that overlap count as one.
  std::shared_ptr<void> add(MemoryRange range);

  /// The same list until something changes.
  std::shared_ptr<const RangeList> list();
  /// Among the buffers that were freed last.
  std::optional<MemoryRange> find_freed(std::uint64_t pointer);

 private:
  std::mutex mutex_;
  std::multimap<std::uint64_t, MemoryRange> live_;
  std::deque<MemoryRange> freed_;
  std::shared_ptr<const RangeList> list_;
};

}  // namespace cukiln::detail
