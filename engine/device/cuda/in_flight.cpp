#include "device/cuda/in_flight.hpp"

#include <algorithm>

namespace cukiln::detail::cuda {

void InFlight::add(Entry& entry, Stream stream) {
  const std::lock_guard lock(mutex_);
  entry.stream_ =
      entry.stream_ == idle ? reinterpret_cast<std::uintptr_t>(stream) : several_streams;
  entry.cleared_by_ = 0;
  if (entry.listed_) return;
  entry.listed_ = true;
  entry.next_ = first_;
  first_ = &entry;
}

template <class Predicate>
void InFlight::remove_if(const Predicate& predicate) {
  const std::lock_guard lock(mutex_);
  for (Entry** link = &first_; *link != nullptr;) {
    if (predicate(**link)) {
      (*link)->listed_ = false;
      *link = (*link)->next_;
    } else {
      link = &(*link)->next_;
    }
  }
}

void InFlight::forget(Entry& entry) {
  remove_if([&entry](const Entry& other) { return &other == &entry; });
}

std::uint64_t InFlight::begin_wait(std::optional<Stream> stream) {
  const std::lock_guard lock(mutex_);
  ++waits_;
  for (Entry* entry = first_; entry != nullptr; entry = entry->next_) {
    if (stream && entry->stream_ != reinterpret_cast<std::uintptr_t>(*stream)) continue;
    entry->stream_ = idle;  // So that a launch during the wait is noticed.
    entry->cleared_by_ = waits_;
  }
  return waits_;
}

void InFlight::finished(std::uint64_t wait) {
  remove_if([wait](const Entry& entry) { return entry.cleared_by_ == wait; });
}

std::vector<std::string> InFlight::names() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  for (const Entry* entry = first_; entry != nullptr; entry = entry->next_)
    names.push_back(entry->name_);
  std::reverse(names.begin(), names.end());
  return names;
}

}  // namespace cukiln::detail::cuda
