#pragma once

#include <exception>
#include <map>
#include <mutex>

#include "device/device.hpp"
#include "emulator/machine.hpp"
#include "platform/fork.hpp"

namespace cukiln::detail::emulator {

/// Does each piece of work at once, on the calling thread, which is one of the orders that streams
/// allow. The checks know the others. As on a GPU, a kernel's fault is thrown by a later call.
class EmulatedDevice final : public Device, public std::enable_shared_from_this<EmulatedDevice> {
 public:
  explicit EmulatedDevice(const Specification& specification);

  Machine& machine() { return machine_; }
  /// Waits for the work of other threads, and holds off more.
  [[nodiscard]] std::unique_lock<std::mutex> lock();
  /// In a child of fork(): whether another thread was using the device, and so left it half
  /// changed.
  bool is_lost() { return mutex_.is_lost(); }
  /// Throws if it is lost.
  void require_whole();
  /// For destructors. On a lost device it does nothing.
  template <class Action>
  void when_idle(const Action& action) {
    if (is_lost()) return;
    const auto idle = lock();
    action();
  }
  /// The same for work in a stream. Throws the fault that has yet to be reported.
  [[nodiscard]] std::unique_lock<std::mutex> take_turn(CUstream_st* stream);
  /// During a turn.
  void defer(std::exception_ptr fault) { fault_ = std::move(fault); }
  /// During a turn. Throws unless all the bytes are in one allocation.
  std::shared_ptr<Region> region_holding(const void* address, std::size_t bytes);
  /// During a turn. One side may be the host's, or a texture's. Without `from`, it writes zeros.
  void transfer(void* to, const void* from, std::size_t bytes, CopyDirection direction,
                CUstream_st* stream, const char* name);

  Version driver_version() const override { return {999, 0}; }
  CUctx_st* context() const override { return nullptr; }

  std::unique_ptr<DeviceModule> load(const ImageData& image, const LoadSettings& settings) override;

  OwnedMemory allocate(std::size_t bytes, MemoryKind kind) override;
  std::optional<Allocated> allocation_at(std::uint64_t address) override;
  void copy(void* to, const void* from, std::size_t bytes, CopyDirection direction,
            CUstream_st* stream) override;
  void zero(void* address, std::size_t bytes, CUstream_st* stream) override;
  void prefetch(const void* address, std::size_t bytes, bool to_host, CUstream_st* stream) override;

  std::unique_ptr<DeviceTexture> create_texture(const TextureLayout& layout) override;
  bool is_texture(unsigned long long handle) override;
  void encode(const TensorLayout& layout, TensorMapBytes& map) override;

  const AttributeLimits& attribute_limits() override { return attribute_limits_; }
  void reserve_l2(std::size_t) override {}  // It has no caches.
  void raise_limits(const DeviceLimits& limits) override;

  std::shared_ptr<CUstream_st> create_stream(bool blocking) override;
  void require_own(CUstream_st* stream) override;
  bool is_capturing(CUstream_st*) override { return false; }
  std::shared_ptr<CUevent_st> record(CUstream_st* stream) override;
  void wait(CUstream_st* stream, CUevent_st* event) override;
  double milliseconds_between(CUevent_st* start, CUevent_st* end) override;

  void synchronize() override;
  void synchronize(CUstream_st* stream) override;
  void synchronize(CUevent_st* event) override;
  bool done(CUstream_st* stream) override;
  bool done(CUevent_st* event) override;

 private:
  /// The host waits for what `clock_of` gives, or else for everything.
  template <class ClockOf>
  void await(const ClockOf& clock_of);
  void defer(std::optional<Diagnostic> fault);

  const AttributeLimits attribute_limits_;
  LosableMutex mutex_;
  Machine machine_;
  std::exception_ptr fault_;
  std::map<CUevent_st*, StreamOrder::Clock> events_;
};

/// `architecture` is "sm_80". Engines on one architecture get the same device, as those on one GPU
/// do.
std::shared_ptr<Device> open_emulator(std::string_view architecture);

}  // namespace cukiln::detail::emulator
