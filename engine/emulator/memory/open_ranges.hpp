#pragma once

#include <array>

#include "emulator/memory/addresses.hpp"

namespace cukiln::detail::emulator {

/// Objects that a block has lately reached, and that last for the launch. A plain access
/// needs only to be held against their bounds.
class OpenRanges {
 public:
  struct Range {
    std::uint64_t base = 0;
    std::uint64_t size = 0;
    std::byte* data = nullptr;
  };

  static bool covers(Space space) { return space != Space::local && space != Space::parameter; }

  /// One that is empty, if none holds the address.
  [[gnu::always_inline]] const Range& find(Space space, std::uint64_t address) const {
    const auto& set = sets_[static_cast<std::size_t>(space)];
    for (std::size_t i = 0; i < set.count; ++i) {
      if (address - set.ranges[i].base < set.ranges[i].size) return set.ranges[i];
    }
    return none_;
  }

  void open(Space space, const Range& range) {
    if (!covers(space) || find(space, range.base).size != 0) return;
    auto& set = sets_[static_cast<std::size_t>(space)];
    set.ranges[set.opened++ % set.ranges.size()] = range;
    set.count = std::min(set.opened, set.ranges.size());
  }

 private:
  struct Set {
    std::size_t count = 0;
    std::size_t opened = 0;
    std::array<Range, 12> ranges{};
  };

  std::array<Set, static_cast<std::size_t>(Space::parameter)> sets_{};
  Range none_{};
};

}  // namespace cukiln::detail::emulator
