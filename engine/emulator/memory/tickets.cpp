#include "emulator/memory/tickets.hpp"

#include <algorithm>

#include "emulator/code.hpp"

namespace cukiln::detail::emulator {
namespace {

void raise_atomically(std::atomic<std::uint32_t>& value, std::uint32_t least) {
  for (auto found = value.load(); found < least && !value.compare_exchange_weak(found, least);) {
  }
}

}  // namespace

LaunchTickets::LaunchTickets(DeviceTickets& device) : device_(device) {
  auto& counter = device.counter;
  if ((counter & 0x8000'0000) != 0) {
    counter = round_up(counter, std::uint64_t{1} << 32);
    std::fill(device.left.begin(), device.left.end(), 0);
    std::fill(device.released_by.begin(), device.released_by.end(), 0);
  }
  era_ = counter >> 32;
  first_unordered_ = first_ = take();
}

void LaunchTickets::add_unordered(const TicketRange& launch) {
  if (launch.era != era_) return;
  unordered_.push_back(launch);
  first_unordered_ = unordered_.front().first;
}

bool LaunchTickets::is_unordered(std::uint32_t ticket) const {
  const auto found =
      std::partition_point(unordered_.begin(), unordered_.end(),
                           [ticket](const TicketRange& launch) { return launch.last < ticket; });
  return found != unordered_.end() && found->holds(ticket);
}

void LaunchTickets::leave(const std::byte* data, std::uint32_t block, std::uint32_t ticket) {
  raise_atomically(device_.released_by[block % device_.released_by.size()], ticket);
  raise_atomically(entry_for(data), ticket);
}

}  // namespace cukiln::detail::emulator
