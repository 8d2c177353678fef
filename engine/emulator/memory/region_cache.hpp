#pragma once

#include <array>

#include "emulator/machine.hpp"
#include "emulator/memory/addresses.hpp"
#include "emulator/memory/regions.hpp"

namespace cukiln::detail::emulator {

/// One host thread's recent regions, which it finds again without a lock.
class RegionCache {
 public:
  /// `tickets` is null for a launch without checks.
  RegionCache(const Machine& machine, const LaunchTickets* tickets)
      : machine_(machine), tickets_(tickets) {}

  /// Null unless the address is in or near a live region of this device.
  Region* find(std::uint64_t address) {
    auto& entry = entries_[(address >> zone_bits) % entries_.size()];
    if (entry && entry->holds(address, 1) && entry->live) return entry.get();
    entry = find_region(address);
    if (entry && entry->owner != &machine_) entry = nullptr;
    if (entry) enter(*entry);
    return entry.get();
  }

 private:
  void enter(Region& region) const {
    if (region.last_launch.load(std::memory_order_acquire) == machine_.launches) return;
    if (tickets_ != nullptr) {
      region.shadow.enter_era(tickets_->era());
      region.definedness.open();
    } else {
      region.definedness.define_all();  // Nothing tells what it writes.
    }
    region.last_launch = machine_.launches;
  }

  const Machine& machine_;
  const LaunchTickets* tickets_;
  std::array<std::shared_ptr<Region>, 64> entries_;
};

}  // namespace cukiln::detail::emulator
