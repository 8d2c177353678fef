#include "emulator/memory/shadow.hpp"

namespace cukiln::detail::emulator {

Stamp* Shadow::make(int layer, Role role) {
  const std::lock_guard lock(mutex_);
  if ((layers(role) >> layer & 1) == 0) {
    const auto& pages = pages_.emplace_front(((bytes_ >> layer) + 1) * sizeof(Stamp));
    arrays_[role][layer] = reinterpret_cast<Stamp*>(pages.data());
    layers_[role] |= 1U << layer;
  }
  return find(layer, role);
}

void Shadow::enter_era(std::uint64_t era) {
  const std::lock_guard lock(mutex_);
  if (era == era_) return;
  era_ = era;
  for (auto& layers : layers_) layers = 0;
  pages_.clear();
}

}  // namespace cukiln::detail::emulator
