#include "service/cache/memory_cache.hpp"

#include <algorithm>

namespace cukiln::detail {

SharedResult MemoryCache::find(const std::string& key, const BuildRequest& request) {
  // Looking at the toolkit's own files would be most of a hit. What was compiled with a toolkit
  // that has just been replaced is still right.
  constexpr auto stamps_last = std::chrono::seconds(1);
  const auto now = Clock::now();
  std::unique_lock lock(mutex_);
  std::vector<std::pair<SharedResult, bool>> candidates;
  if (const auto known = by_key_.find(key); known != by_key_.end()) {
    for (const auto entry : known->second)
      candidates.emplace_back(entry->result, now < entry->stamps_trusted_until);
  }
  lock.unlock();  // The check reads files, and calls the host.
  const auto found = std::find_if(candidates.begin(), candidates.end(), [&](const auto& candidate) {
    return candidate.first->dependencies.hold(request.options.find_header,
                                              request.destination.facts, candidate.second);
  });
  if (found == candidates.end()) return nullptr;
  const auto& [result, was_trusted] = *found;
  lock.lock();
  if (const auto known = by_key_.find(key); known != by_key_.end()) {
    for (const auto entry : known->second) {
      if (entry->result != result) continue;
      entries_.splice(entries_.begin(), entries_, entry);
      if (!was_trusted) entry->stamps_trusted_until = now + stamps_last;
    }
  }
  return result;
}

void MemoryCache::store(const std::string& key, SharedResult result, std::size_t bytes) {
  if (bytes > limit_) return;
  const std::lock_guard lock(mutex_);
  entries_.push_front({key, std::move(result), bytes});
  bytes_ += bytes;
  auto& variants = by_key_[key];
  variants.push_front(entries_.begin());
  if (variants.size() > variants_kept) erase(variants.back());
  while (bytes_ > limit_) erase(std::prev(entries_.end()));
}

void MemoryCache::erase(Entries::iterator entry) {
  const auto variants = by_key_.find(entry->key);
  variants->second.remove(entry);
  if (variants->second.empty()) by_key_.erase(variants);
  bytes_ -= entry->bytes;
  entries_.erase(entry);
}

}  // namespace cukiln::detail
