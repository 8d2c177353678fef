#include "device/cuda/pool.hpp"

#include <algorithm>

namespace cukiln::detail::cuda {

Status Pool::open() {
  auto status =
      stream_ == nullptr ? driver_.cuStreamCreate(&stream_, stream_non_blocking) : success;
  if (status != success || pool_ != nullptr) return status;
  const PoolProperties properties{.device = device_};
  status = driver_.cuMemPoolCreate(&pool_, &properties);
  // The driver's threshold counts the memory in use too. Beyond it, each wait would empty the pool.
  auto never = UINT64_MAX;
  return status != success ? status
                           : driver_.cuMemPoolSetAttribute(pool_, pool_release_threshold, &never);
}

Status Pool::wait() {
  unseen_ = 0;
  return driver_.cuStreamSynchronize(stream_);
}

Status Pool::allocate(void** address, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  auto status = open();
  if (status == success) status = driver_.cuMemAllocFromPoolAsync(address, bytes, pool_, stream_);
  if (status != success) return status;
  used_ += bytes;
  most_used_ = std::max(most_used_, used_);
  return wait();
}

void Pool::free(void* address, std::size_t bytes) {
  constexpr std::size_t most_unseen = 32 << 20;
  const std::lock_guard lock(mutex_);
  driver_.cuMemFreeAsync(address, stream_);
  used_ -= bytes;
  if (most_used_ - used_ > spare_bytes_) return trim_to(used_ + spare_bytes_ / 2);
  // The driver serves the host's allocations from a pool only once it has seen the free end.
  unseen_ += bytes;
  if (unseen_ > most_unseen) wait();
}

void Pool::trim_to(std::size_t bytes) {
  wait();
  driver_.cuMemPoolTrimTo(pool_, bytes);
  most_used_ = bytes;
}

void Pool::trim() {
  const std::lock_guard lock(mutex_);
  if (pool_ != nullptr) trim_to(used_);
}

void Pool::end() {
  trim();
  if (pool_ != nullptr) driver_.cuMemPoolDestroy(pool_);
  if (stream_ != nullptr) driver_.cuStreamDestroy(stream_);
}

}  // namespace cukiln::detail::cuda
