#include "device/checked/tables.hpp"

#include <algorithm>

#include "device/checked/own_memory.hpp"

namespace cukiln::detail {

OwnedMemory RangeTables::get(const std::shared_ptr<const RangeList>& known,
                             const RangeList& others) {
  constexpr std::size_t most_tables = 64;
  const RangeList nothing;
  const auto& base = known ? *known : nothing;
  Key key{known, {}};
  std::map<std::uint64_t, ptx::TableEntry> added;
  for (const auto& range : others) {
    const auto next = std::partition_point(base.begin(), base.end(),
                                           [&](const auto& it) { return it.to <= range.from; });
    const bool overlaps = (next != base.end() && next->from < range.to) ||
                          std::any_of(added.begin(), added.end(), [&](const auto& it) {
                            return it.second.from < range.to && range.from < it.second.to;
                          });
    if (overlaps) continue;
    added[range.from] = range;
    key.second[range.low] = range.high;
  }
  if (base.empty() && added.empty()) return {};

  decltype(tables_) old;  // Freed after the lock.
  const std::lock_guard lock(mutex_);
  if (const auto found = tables_.find(key); found != tables_.end()) return found->second;
  if (tables_.size() >= most_tables) old.swap(tables_);

  std::vector<ptx::TableEntry> entries{{.from = base.size() + added.size()}};
  entries.insert(entries.end(), base.begin(), base.end());
  for (const auto& [from, entry] : added) entries.push_back(entry);
  std::inplace_merge(entries.begin() + 1, entries.begin() + 1 + std::ssize(base), entries.end(),
                     [](const auto& a, const auto& b) { return a.from < b.from; });
  OwnedMemory table;
  device_.outside_capture([&] {
    const auto bytes = entries.size() * sizeof(ptx::TableEntry);
    table = allocate_own(device_, bytes);
    device_.copy(table.memory.get(), entries.data(), bytes, CopyDirection::to_device, stream_);
    device_.synchronize(stream_);
  });
  return tables_[key] = table;
}

}  // namespace cukiln::detail
