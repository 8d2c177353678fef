#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <vector>

#include "emulator/memory/shadow.hpp"

/// Order between blocks and between launches comes from one counter for the device. Each access is
/// stamped with its value. A fence takes a ticket, and a strong write leaves that at its address. A
/// thread that acquires it there knows of what blocks have released before it was taken.
namespace cukiln::detail::emulator {

/// Stamps hold the low half of a ticket. The high half, its era, changes only between launches.
struct DeviceTickets {
  std::atomic<std::uint64_t> counter = 0;
  // Addresses may share an entry, and so may blocks.
  std::array<std::atomic<std::uint32_t>, 16'381> left{};
  std::array<std::atomic<std::uint32_t>, 4093> released_by{};
};

/// Those of one launch.
struct TicketRange {
  std::uint64_t era = 0;
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  bool holds(std::uint32_t ticket) const { return ticket >= first && ticket <= last; }
};

class LaunchTickets {
 public:
  explicit LaunchTickets(DeviceTickets& device);

  /// For an earlier launch that nothing orders before this one, from the earliest on.
  void add_unordered(const TicketRange& launch);
  /// Whether this launch is ordered after the earlier one that a ticket is from.
  [[gnu::always_inline]] bool follows(std::uint32_t ticket) const {
    return ticket < first_unordered_ || !is_unordered(ticket);
  }
  TicketRange so_far() const { return {era_, first_, now()}; }

  std::uint64_t era() const { return era_; }
  std::uint32_t first() const { return first_; }
  std::uint32_t now() const { return cut(device_.counter.load(std::memory_order_relaxed)); }
  std::uint32_t take() { return cut(++device_.counter); }

  std::uint32_t left_at(const std::byte* data) const { return entry_for(data); }
  void leave(const std::byte* data, std::uint32_t block, std::uint32_t ticket);
  /// Whether the block of an access has left a later ticket anywhere.
  bool was_released(const Stamp& stamp) const {
    return stamp.ticket < device_.released_by[stamp.block % device_.released_by.size()];
  }

 private:
  bool is_unordered(std::uint32_t ticket) const;
  std::atomic<std::uint32_t>& entry_for(const std::byte* data) const {
    return device_.left[reinterpret_cast<std::uintptr_t>(data) / 4 % device_.left.size()];
  }
  std::uint32_t cut(std::uint64_t ticket) const {
    return ticket >> 32 == era_ ? static_cast<std::uint32_t>(ticket) : UINT32_MAX;
  }

  DeviceTickets& device_;
  std::uint64_t era_;
  std::uint32_t first_;
  std::uint32_t first_unordered_;
  std::vector<TicketRange> unordered_;
};

}  // namespace cukiln::detail::emulator
