#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "device/cuda/driver.hpp"
#include "device/cuda/in_flight.hpp"
#include "device/cuda/pool.hpp"
#include "device/cuda/retirement.hpp"
#include "device/device.hpp"
#include "platform/fork.hpp"

namespace cukiln::detail {

/// The primary context of that GPU; without a number, the caller's current context or else GPU 0.
/// Engines on one context get the same device, and so can share their objects.
std::shared_ptr<Device> open_cuda_device(std::optional<std::uint64_t> index);

namespace cuda {

class CudaUses;

class CudaDevice final : public Device, public std::enable_shared_from_this<CudaDevice> {
 public:
  /// `primary` holds a reference to the primary context if this is that, or a green part of it.
  CudaDevice(const Driver& driver, DeviceInfo description, Context context,
             std::shared_ptr<void> primary);
  /// Waits for the device if anything has yet to be freed.
  ~CudaDevice() override;

  /// Makes the context current, and puts the caller's back afterwards.
  class Scope {
   public:
    enum class Enter { if_needed, always };

    [[gnu::always_inline]] explicit Scope(CudaDevice& device, Enter enter = Enter::if_needed)
        : driver_(device.driver_) {
      if (ForkWatch::in_child()) fail_forked();
      Context current = nullptr;
      if (enter == Enter::if_needed) driver_.cuCtxGetCurrent(&current);
      pushed_ = current != device.context_;
      if (pushed_) device.check(driver_.cuCtxPushCurrent(device.context_), "entering the context");
    }
    ~Scope() {
      Context popped = nullptr;
      if (pushed_) driver_.cuCtxPopCurrent(&popped);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    const Driver& driver_;
    bool pushed_;
  };

  const Driver& driver() const { return driver_; }
  InFlight& in_flight() { return in_flight_; }
  Retirement& retirement() { return retirement_; }

  /// `doing` completes "while ...".
  Diagnostic explain(Status status, std::string_view doing);
  void check(Status status, const char* doing) {
    if (status != success) fail_with(status, doing);
  }

  /// For destructors: runs `destroy` in the context, if there still is one, and never throws.
  template <class Destroy>
  void release(const Destroy& destroy) noexcept {
    try {
      const Scope scope(*this);
      const OutsideCapture outside(driver_);
      destroy();
    } catch (const std::exception&) {  // A forked child, an exiting process or a destroyed context.
    }
  }

  Version driver_version() const override { return driver_.version; }
  CUctx_st* context() const override { return context_; }

  std::unique_ptr<DeviceModule> load(const ImageData& image, const LoadSettings& settings) override;

  /// Calls `allocate` once there is room, and again after `release_memory` if that fails for want
  /// of memory. In the context, and OutsideCapture.
  Status allocate_by(const std::function<Status()>& allocate);
  OwnedMemory allocate(std::size_t bytes, MemoryKind kind) override;
  void release_memory() override;
  /// The graph that `stream` is captured into keeps the allocation at `address`, if it is ours.
  void lend_memory_at(std::uint64_t address, Stream stream);
  void copy(void* to, const void* from, std::size_t bytes, CopyDirection direction,
            Stream stream) override;
  void zero(void* address, std::size_t bytes, Stream stream) override;
  void copy_rows(const RowCopy& rows, CopyDirection direction, Stream stream) override;
  void copy_from_peer(void* to, Device& source, const void* from, std::size_t bytes,
                      Stream stream) override;
  void prefetch(const void* address, std::size_t bytes, bool to_host, Stream stream) override;
  std::optional<Allocated> allocation_at(std::uint64_t address) override;
  std::optional<int> device_holding(std::uint64_t address) override;
  bool reaches_host_memory() override;

  std::unique_ptr<DeviceTexture> create_texture(const TextureLayout& layout) override;
  bool is_texture(unsigned long long handle) override;
  void encode(const TensorLayout& layout, TensorMapBytes& map) override;

  const AttributeLimits& attribute_limits() override { return attribute_limits_; }
  void reserve_l2(std::size_t bytes) override;
  void raise_limits(const DeviceLimits& limits) override;
  std::unique_ptr<DeviceGraph> create_graph() override;

  std::shared_ptr<CUstream_st> create_stream(bool blocking) override;
  void outside_capture(const std::function<void()>& work) override;
  void require_own(Stream stream) override;
  bool is_capturing(Stream stream) override;
  std::shared_ptr<Uses> create_uses() override;
  std::shared_ptr<CUevent_st> record(Stream stream) override;
  void wait(Stream stream, Event event) override;
  double milliseconds_between(Event start, Event end) override;

  void synchronize() override;
  void synchronize(Stream stream) override;
  void synchronize(Event event) override;
  bool done(Stream stream) override;
  bool done(Event event) override;

 private:
  [[noreturn, gnu::noinline]] void fail_with(Status status, const char* doing) {
    fail(explain(status, doing));
  }
  [[noreturn]] void fail_to_allocate(Status status, std::size_t bytes, MemoryKind kind);
  /// The same for the sides of a copy, if the stream is being captured.
  void lend_if_captured(const void* to, const void* from, Stream stream);
  /// After a wait, in the context.
  void collect();

  const Driver& driver_;
  Context context_;
  std::shared_ptr<void> primary_;
  AttributeLimits attribute_limits_;
  const bool has_pools_;
  InFlight in_flight_;
  Pool pool_;
  Retirement retirement_;  // What it holds refers to the two before it.
  std::mutex allocations_mutex_;
  std::map<std::uint64_t, std::pair<std::size_t, std::shared_ptr<CudaUses>>> allocations_;
  std::mutex fault_mutex_;
  std::optional<std::string> suspects_;  // Fixed at the first fault: kernels may be dropped later.
};

}  // namespace cuda
}  // namespace cukiln::detail
