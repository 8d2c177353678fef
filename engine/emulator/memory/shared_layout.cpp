#include "emulator/memory/shared_layout.hpp"

#include <algorithm>

#include "emulator/memory/addresses.hpp"

namespace cukiln::detail::emulator {

void SharedLayout::add(std::uint32_t address, std::uint32_t size, std::uint32_t alignment) {
  const auto bay = address >> bay_bits;
  if (bays_.size() <= bay) bays_.resize(bay + 1);
  const auto start = storage_bytes_ + address % 16;  // Its storage is aligned as its address is.
  bays_[bay] = {address, alignment, {start, size}};
  storage_bytes_ = round_up(start + size, 16);
}

void SharedLayout::finish() {
  if (bays_.size() < first_static_shared_bay) bays_.resize(first_static_shared_bay);
  for (const auto bay : {dynamic_shared_bay, reserved_shared_bay})
    bays_[bay].address = bay_base(bay);
  if (is_packed_) pack();
}

// The largest block has 227 KiB, which leaves 29 of the 256 that a descriptor reaches.
void SharedLayout::pack() {
  constexpr std::uint32_t kib = 1024;
  const auto is_used = [](const Variable& variable) { return variable.storage.size > 0; };
  const auto count = static_cast<std::uint32_t>(std::count_if(bays_.begin(), bays_.end(), is_used));
  const bool has_room = count <= 8;
  const auto gap = has_room ? kib : 16 * kib / count;

  bays_[reserved_shared_bay].address = kib;
  packed_ = {{kib / 2, 0}, {2 * kib + gap / 2, reserved_shared_bay}};
  std::uint32_t end = 2 * kib;
  for (std::uint32_t bay = first_static_shared_bay; bay < bays_.size(); ++bay) {
    auto& variable = bays_[bay];
    if (!is_used(variable)) continue;
    const auto round = has_room ? std::max(kib, variable.alignment) : variable.alignment;
    variable.address = round_up(end + gap, round) + (has_room ? variable.address % kib : 0);
    end = variable.address + variable.storage.size;
    packed_.push_back({end + gap / 2, bay});
  }
  bays_[dynamic_shared_bay].address = round_up(end + gap, kib);
  packed_.push_back({1U << rank_shift, dynamic_shared_bay});
}

std::uint32_t SharedLayout::bay_near(std::uint32_t address) const {
  if (!is_packed_) return address >> bay_bits;
  const auto offset = with_rank(address, 0);
  return std::partition_point(packed_.begin(), packed_.end(),
                              [offset](Neighbourhood one) { return one.end <= offset; })
      ->bay;
}

}  // namespace cukiln::detail::emulator
