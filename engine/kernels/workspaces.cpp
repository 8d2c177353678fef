#include "kernels/workspaces.hpp"

#include <bit>
#include <cstdint>

namespace cukiln::detail {

Workspaces::Lease Workspaces::lease(StreamRef stream, std::size_t bytes) {
  // CU_STREAM_PER_THREAD is another stream in each thread.
  const bool is_per_thread = reinterpret_cast<std::uintptr_t>(stream.handle()) == 2;
  std::unique_lock finding(mutex_);
  auto& [mutex, buffer] =
      by_stream_[{stream.handle(), is_per_thread ? std::this_thread::get_id() : std::thread::id()}];
  finding.unlock();
  std::unique_lock lock(mutex);
  if (buffer.size() < bytes) buffer = engine_.zeros<std::byte>(std::bit_ceil(bytes));
  return {std::move(lock), buffer.subview(0, bytes)};
}

}  // namespace cukiln::detail
