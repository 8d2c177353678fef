#pragma once

#include <array>

#include "emulator/memory/addresses.hpp"
#include "emulator/memory/regions.hpp"

namespace cukiln::detail::emulator {

/// One host thread's recent regions, which it finds again without a lock.
class RegionCache {
 public:
  RegionCache(const Machine& machine, std::uint64_t era) : machine_(machine), era_(era) {}

  /// Null unless the address is in or near a live region of this device.
  Region* find(std::uint64_t address) {
    auto& entry = entries_[(address >> zone_bits) % entries_.size()];
    if (entry && entry->holds(address, 1) && entry->live) return entry.get();
    entry = find_region(address);
    if (entry && entry->owner != &machine_) entry = nullptr;
    if (entry) entry->shadow.enter_era(era_);
    return entry.get();
  }

 private:
  const Machine& machine_;
  std::uint64_t era_;
  std::array<std::shared_ptr<Region>, 64> entries_;
};

}  // namespace cukiln::detail::emulator
