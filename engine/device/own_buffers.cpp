#include "device/own_buffers.hpp"

#include "platform/fork.hpp"

namespace cukiln::detail {

struct OwnBuffers::Owner {
  ~Owner() {
    if (ForkWatch::in_child()) return;  // The lock may be held for good.
    const std::lock_guard lock(list->mutex);
    list->by_start.erase(entry);
  }

  std::shared_ptr<void> memory;
  std::shared_ptr<List> list;
  std::multimap<std::uint64_t, Listed>::iterator entry;
};

std::shared_ptr<void> OwnBuffers::add(const void* start, std::size_t bytes,
                                      std::shared_ptr<void> memory, bool is_allocated) {
  const std::lock_guard lock(list_->mutex);
  const auto entry = list_->by_start.emplace(reinterpret_cast<std::uintptr_t>(start),
                                             Listed{bytes, {}, is_allocated});
  const std::shared_ptr<Owner> owner(new Owner{std::move(memory), list_, entry});
  entry->second.owner = owner;
  return {owner, const_cast<void*>(start)};
}

std::vector<OwnBuffers::Extent> OwnBuffers::list() const {
  std::vector<Extent> extents;
  const std::lock_guard lock(list_->mutex);
  extents.reserve(list_->by_start.size());
  for (const auto& [start, listed] : list_->by_start) {
    if (auto owner = listed.owner.lock())
      extents.push_back({start, listed.bytes, std::move(owner)});
  }
  return extents;
}

void OwnBuffers::add_owners_of(std::uint64_t address,
                               std::vector<std::shared_ptr<void>>& owners) const {
  const std::lock_guard lock(list_->mutex);
  const auto& all = list_->by_start;
  for (auto entry = std::reverse_iterator(all.upper_bound(address)); entry != all.rend(); ++entry) {
    const auto& [start, listed] = *entry;
    if (address - start < listed.bytes) owners.push_back(listed.owner.lock());
    if (listed.is_allocated) return;
  }
}

}  // namespace cukiln::detail
