#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "device/checked/faults.hpp"
#include "device/checked/tables.hpp"

namespace cukiln::detail {

/// Runs checked images on a device that has no checks of its own. It keeps track of the memory,
/// gives each launch its bounds, and looks for faults after each wait. A module that is not checked
/// is the inner device's own, so its launches never come here.
class CheckedDevice : public Device, public std::enable_shared_from_this<CheckedDevice> {
 public:
  /// The same one for as long as it lives.
  static std::shared_ptr<Device> around(const std::shared_ptr<Device>& inner);
  explicit CheckedDevice(std::shared_ptr<Device> inner);

  /// What is made when the first checked module is loaded.
  struct CheckResources {
    CheckResources(Device& device, KnownRanges& ranges);

    std::shared_ptr<CUstream_st> stream;
    FaultRecords faults;
    RangeTables tables;
  };

  Device& inner() { return *inner_; }
  KnownRanges& ranges() { return *ranges_; }
  CheckResources& check_resources();
  /// All that a block may reach, with what the driver adds to the kernel's own.
  virtual std::uint32_t shared_bytes_of_block(std::size_t static_bytes,
                                              std::size_t dynamic_bytes) const;

  std::unique_ptr<DeviceModule> load(const ImageData& image, const LoadSettings& settings) override;
  OwnedMemory allocate(std::size_t bytes, MemoryKind kind) override;
  std::shared_ptr<void> register_range(const void* address, std::size_t bytes) override;

  void synchronize() override;
  void synchronize(CUstream_st* stream) override;
  void synchronize(CUevent_st* event) override;
  bool done(CUstream_st* stream) override;
  bool done(CUevent_st* event) override;

  Version driver_version() const override { return inner_->driver_version(); }
  CUctx_st* context() const override { return inner_->context(); }
  void copy(void* to, const void* from, std::size_t bytes, CopyDirection direction,
            CUstream_st* stream) override {
    inner_->copy(to, from, bytes, direction, stream);
  }
  void zero(void* address, std::size_t bytes, CUstream_st* stream) override {
    inner_->zero(address, bytes, stream);
  }
  void copy_rows(const RowCopy& rows, CopyDirection direction, CUstream_st* stream) override {
    inner_->copy_rows(rows, direction, stream);
  }
  void copy_from_peer(void* to, Device& source, const void* from, std::size_t bytes,
                      CUstream_st* stream) override {
    inner_->copy_from_peer(to, source, from, bytes, stream);
  }
  void prefetch(const void* address, std::size_t bytes, bool to_host,
                CUstream_st* stream) override {
    inner_->prefetch(address, bytes, to_host, stream);
  }
  void release_memory() override { inner_->release_memory(); }
  void encode(const TensorLayout& layout, TensorMapBytes& map) override {
    inner_->encode(layout, map);
  }
  const AttributeLimits& attribute_limits() override { return inner_->attribute_limits(); }
  void reserve_l2(std::size_t bytes) override { inner_->reserve_l2(bytes); }
  void raise_limits(const DeviceLimits& limits) override { inner_->raise_limits(limits); }
  std::unique_ptr<DeviceGraph> create_graph() override { return inner_->create_graph(); }
  std::unique_ptr<DeviceTexture> create_texture(const TextureLayout& layout) override {
    return inner_->create_texture(layout);
  }
  bool is_texture(unsigned long long handle) override { return inner_->is_texture(handle); }
  std::shared_ptr<CUstream_st> create_stream(bool blocking) override {
    return inner_->create_stream(blocking);
  }
  void require_own(CUstream_st* stream) override { inner_->require_own(stream); }
  bool is_capturing(CUstream_st* stream) override { return inner_->is_capturing(stream); }
  bool reaches_host_memory() override { return inner_->reaches_host_memory(); }
  void outside_capture(const std::function<void()>& work) override {
    inner_->outside_capture(work);
  }
  std::shared_ptr<CUevent_st> record(CUstream_st* stream) override {
    return inner_->record(stream);
  }
  void wait(CUstream_st* stream, CUevent_st* event) override { inner_->wait(stream, event); }
  double milliseconds_between(CUevent_st* start, CUevent_st* end) override {
    return inner_->milliseconds_between(start, end);
  }
  std::optional<Allocated> allocation_at(std::uint64_t address) override {
    return inner_->allocation_at(address);
  }
  std::optional<int> device_holding(std::uint64_t address) override {
    return inner_->device_holding(address);
  }
  std::shared_ptr<Uses> create_uses() override { return inner_->create_uses(); }

 private:
  /// `wait` returns whether the work of `stream`, or of all, is done.
  template <class Wait>
  bool wait_and_report(std::optional<CUstream_st*> stream, const Wait& wait);

  const std::shared_ptr<Device> inner_;
  const std::shared_ptr<KnownRanges> ranges_ = std::make_shared<KnownRanges>();
  std::mutex mutex_;
  std::optional<CheckResources> resources_;
  std::atomic<CheckResources*> ready_ = nullptr;
};

}  // namespace cukiln::detail
