#include "emulator/memory/regions.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>

#include "diagnostics/report.hpp"
#include "emulator/memory/addresses.hpp"
#include "platform/fork.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail::emulator {
namespace {

constexpr std::size_t freed_regions_remembered = 1 << 14;
/// Filling more would make the host commit pages that the program may never use.
constexpr std::uint64_t most_bytes_filled = 64 << 20;

struct AddressSpace {
  ProcessMutex mutex;
  std::map<std::uint64_t, std::shared_ptr<Region>> live;  // By base.
  std::deque<Allocation> freed;
  std::uint64_t zones_taken = 0;
  std::uint64_t bytes_taken = 0;

  std::uint64_t take_zone(std::uint32_t skew) {
    // Off the middle, or a pair of small integers could look like an address to a reload.
    constexpr std::uint64_t shift = 0x5A3C'0000;
    for (;;) {
      const auto base =
          zone_base(first_region_zone + zones_taken++ % (zone_count - first_region_zone)) - shift;
      const auto taken = live.lower_bound(base);
      if (taken == live.end() || taken->first >> zone_bits != base >> zone_bits) return base + skew;
    }
  }
};

AddressSpace& address_space() {
  static auto& space = process_static<AddressSpace>();
  return space;
}

/// A host buffer is at its real address, so it has no zone to itself.
bool is_near(const Allocation& allocation, std::uint64_t address) {
  return allocation.kind == Allocation::Kind::host_buffer
             ? address - allocation.base < allocation.size + 4096
             : address >> zone_bits == allocation.base >> zone_bits;
}

}  // namespace

OwnedRegion::OwnedRegion(Allocation allocation) {
  auto& space = address_space();
  const auto size = allocation.size;
  static const auto total = std::min<std::uint64_t>(physical_memory_bytes(), zone_base(0));
  std::unique_lock lock(space.mutex);
  const auto free = total - space.bytes_taken;
  try {
    if (size > free || space.live.size() >= zone_count / 2) throw std::bad_alloc();
    region_ = std::make_shared<Region>(std::move(allocation));
  } catch (const std::bad_alloc&) {
    fail(code::out_of_memory,
         fmt::format("cannot allocate {} bytes: the emulator has {} free of {}", size, free, total),
         "free buffers, or use smaller ones; the emulator's memory is the host's");
  }
  auto* data = region_->storage.data();
  region_->base = region_->kind == Allocation::Kind::host_buffer
                      ? reinterpret_cast<std::uintptr_t>(data)
                      : space.take_zone(region_->skew);
  space.live.emplace(region_->base, region_);
  space.bytes_taken += size;
  lock.unlock();
  if (region_->kind != Allocation::Kind::variable)
    std::memset(data, uninitialized_byte, std::min(size, most_bytes_filled));
}

OwnedRegion::~OwnedRegion() {
  auto& space = address_space();
  const std::lock_guard lock(space.mutex);
  region_->live = false;
  space.live.erase(region_->base);
  space.bytes_taken -= region_->size;
  if (space.freed.size() == freed_regions_remembered) space.freed.pop_back();
  space.freed.push_front(static_cast<const Allocation&>(*region_));
}

std::shared_ptr<Region> find_region(std::uint64_t address) {
  auto& space = address_space();
  const std::shared_lock lock(space.mutex);
  const auto zone = address >> zone_bits;
  auto found = space.live.upper_bound(zone >= first_window_zone ? zone_base(zone) : address);
  if (found == space.live.begin() || !is_near(*(--found)->second, address)) return nullptr;
  return found->second;
}

std::optional<Allocation> find_freed(std::uint64_t address) {
  auto& space = address_space();
  const std::shared_lock lock(space.mutex);
  for (const auto& allocation : space.freed) {
    if (is_near(allocation, address)) return allocation;
  }
  return std::nullopt;
}

bool was_allocated(std::uint64_t address) {
  auto& space = address_space();
  const std::shared_lock lock(space.mutex);
  const auto zone = address >> zone_bits;
  return zone >= first_region_zone && zone < zone_count &&
         zone - first_region_zone < space.zones_taken;
}

}  // namespace cukiln::detail::emulator
