#include "emulator/memory/heap.hpp"

#include <algorithm>

#include "emulator/code.hpp"
#include "emulator/definedness/causes.hpp"

namespace cukiln::detail::emulator {
namespace {

/// With its alignment, and a header.
std::uint64_t heap_cost(std::uint64_t bytes) {
  return round_up(bytes, 16) + 16;
}

}  // namespace

void Heap::raise_size(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes > size_) bytes_left_ += bytes - size_;
  size_ = std::max(size_, bytes);
}

std::uint64_t Heap::allocate(std::uint64_t bytes, const Cause* call) {
  const std::lock_guard lock(mutex_);
  if (bytes > bytes_left_ || heap_cost(bytes) > bytes_left_) return 0;
  auto block = std::make_unique<OwnedRegion>(Allocation{&owner_, Allocation::Kind::heap, bytes});
  if (call != nullptr) (*block)->allocated_at = call->shared_from_this();
  const auto address = (*block)->base;
  blocks_.emplace(address, std::move(block));
  bytes_left_ -= heap_cost(bytes);
  return address;
}

bool Heap::free(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto found = blocks_.find(address);
  if (found == blocks_.end()) return false;
  bytes_left_ += heap_cost((*found->second)->size);
  blocks_.erase(found);
  return true;
}

}  // namespace cukiln::detail::emulator
