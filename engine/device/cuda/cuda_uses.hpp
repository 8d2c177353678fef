#pragma once

#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "device/cuda/cuda_device.hpp"

namespace cukiln::detail::cuda {

class CudaUses final : public Uses {
 public:
  /// `reads` is the memory of a texture that has none of its own.
  CudaUses(CudaDevice& device, Follow follow, const void* reads = nullptr)
      : Uses(follow),
        device_(device),
        follow_(follow),
        reads_(reinterpret_cast<std::uintptr_t>(reads)) {
    if (follow != Follow::never) events_.reserve(4);  // So that a launch allocates nothing.
  }

  void note(Stream stream) override;
  void end_in(Stream stream) override;
  void wait() override;
  bool has_ended() override;
  bool is_in_a_graph() const override;
  bool is_new_to_capture(Stream stream) override;

  /// Hands the object, which has been dropped, to the device's Retirement. Never throws.
  void retire(Retired::Kind kind, std::uint64_t handle, std::size_t bytes,
              std::function<void()> free) noexcept;
  /// In place of that, if there is nothing to free.
  void forget() noexcept;

 private:
  struct Capture {
    std::uint64_t id = 0;
    CUgraph_st* graph = nullptr;  ///< Null unless the stream is being captured.
  };

  Capture capture_of(Stream stream) const;
  /// Under the lock. Returns whether the driver did it.
  bool record(Stream stream);

  CudaDevice& device_;
  const Follow follow_;
  const std::uint64_t reads_;
  mutable std::mutex mutex_;
  bool is_retired_ = false;  // A view may outlive its buffer.
  std::size_t count_ = 0;
  std::map<std::uint64_t, Loan> loans_;  // By the capture's id.
  /// The last use in each stream, by its id: a handle may be that of another stream by now.
  std::vector<std::pair<unsigned long long, Event>> events_;
};

}  // namespace cukiln::detail::cuda
