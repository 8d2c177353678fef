#pragma once

#include <map>
#include <mutex>

#include "emulator/memory/regions.hpp"

namespace cukiln::detail::emulator {

/// Serves a kernel's malloc. Each block is a region, so it is checked like a buffer.
class Heap {
 public:
  explicit Heap(const Machine& owner) : owner_(owner) {}

  /// 0 once it is used up. `call` is null for a kernel without checks.
  std::uint64_t allocate(std::uint64_t bytes, const Cause* call);
  void raise_size(std::uint64_t bytes);
  /// False unless `address` is the start of a live block.
  bool free(std::uint64_t address);

 private:
  const Machine& owner_;
  std::mutex mutex_;
  std::map<std::uint64_t, std::unique_ptr<OwnedRegion>> blocks_;
  std::uint64_t size_ = 8 << 20;  // As on a GPU.
  std::uint64_t bytes_left_ = size_;
};

}  // namespace cukiln::detail::emulator
