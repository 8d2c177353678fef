#include "device/checked/ranges.hpp"

#include <algorithm>

#include "platform/fork.hpp"

namespace cukiln::detail {

const MemoryRange* find_range(const RangeList& ranges, std::uint64_t pointer) {
  const auto found = std::partition_point(ranges.begin(), ranges.end(),
                                          [=](const auto& range) { return range.to <= pointer; });
  return found != ranges.end() && found->from <= pointer ? &*found : nullptr;
}

std::shared_ptr<void> KnownRanges::add(MemoryRange range) {
  constexpr std::size_t most_freed = 256;
  if (ForkWatch::in_child()) return nullptr;  // The lock may be held for good.
  std::unique_lock lock(mutex_);
  const auto from = range.from;
  const auto entry = live_.emplace(from, std::move(range));
  list_.reset();
  lock.unlock();
  return {nullptr, [self = shared_from_this(), entry](void*) {
            if (ForkWatch::in_child()) return;
            const std::lock_guard held(self->mutex_);
            if (entry->second.kind <= MemoryRange::Kind::host_buffer)
              self->freed_.push_front(std::move(entry->second));
            if (self->freed_.size() > most_freed) self->freed_.pop_back();
            self->live_.erase(entry);
            self->list_.reset();
          }};
}

std::shared_ptr<const RangeList> KnownRanges::list() {
  const std::lock_guard lock(mutex_);
  if (list_) return list_;
  RangeList ranges;
  for (const auto& [from, range] : live_) {
    if (ranges.empty() || ranges.back().to <= from) {
      ranges.push_back(range);
      continue;
    }
    auto& last = ranges.back();
    last.to = std::max(last.to, range.to);
    last.low = std::min(last.low, range.low);
    last.high = std::max(last.high, range.high);
  }
  return list_ = std::make_shared<const RangeList>(std::move(ranges));
}

std::optional<MemoryRange> KnownRanges::find_freed(std::uint64_t pointer) {
  const std::lock_guard lock(mutex_);
  for (const auto& range : freed_) {
    if (pointer >= range.low && pointer < range.high) return range;
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
