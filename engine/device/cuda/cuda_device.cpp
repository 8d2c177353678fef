#include "device/cuda/cuda_device.hpp"

#include "device/cuda/status.hpp"
#include "diagnostics/text.hpp"
#include "platform/pages.hpp"

namespace cukiln::detail::cuda {
namespace {

/// Of each kind: dropped under followed work, dropped under other work, and spare. Page-locked
/// memory counts too, so the host's size matters.
std::size_t most_idle_bytes(const DeviceInfo& info) {
  return std::min<std::size_t>(info.memory_bytes, physical_memory_bytes()) / 16;
}

}  // namespace

CudaDevice::CudaDevice(const Driver& driver, DeviceInfo description, Context context,
                       std::shared_ptr<void> primary)
    : Device(std::move(description)),
      driver_(driver),
      context_(context),
      primary_(std::move(primary)),
      has_pools_(driver.attribute(DeviceAttribute::memory_pools, info().index) != 0),
      pool_(driver, info().index, most_idle_bytes(info())),
      retirement_(driver, pool_, most_idle_bytes(info())) {
  const Scope scope(*this);
  auto& [priority, window, persisting] = attribute_limits_;
  check(driver.cuCtxGetStreamPriorityRange(nullptr, &priority), "reading the GPU's priorities");
  window = driver.attribute(DeviceAttribute::max_l2_window_bytes, info().index);
  persisting = driver.attribute(DeviceAttribute::max_persisting_l2_bytes, info().index);
}

CudaDevice::~CudaDevice() {
  release([this] {
    retirement_.end();
    pool_.end();
  });
}

Diagnostic CudaDevice::explain(Status status, std::string_view doing) {
  auto diagnostic = explain_status(driver_, status, doing);
  if (diagnostic.code != code::kernel_fault) return diagnostic;
  const std::lock_guard lock(fault_mutex_);
  if (!suspects_) suspects_ = join(in_flight_.names());
  diagnostic.notes.insert(diagnostic.notes.begin(),
                          {suspects_->empty() ? "no kernel that cukiln launched was in flight"
                                              : "kernels in flight: " + *suspects_,
                           "the CUDA context is lost: this process cannot use the GPU again"});
  return diagnostic;
}

void CudaDevice::reserve_l2(std::size_t bytes) {
  const Scope scope(*this);
  const OutsideCapture outside(driver_);
  check(driver_.cuCtxSetLimit(limit_persisting_l2, bytes), "setting a part of L2 aside");
}

void CudaDevice::raise_limits(const DeviceLimits& limits) {
  const Scope scope(*this);
  const OutsideCapture outside(driver_);
  for (const auto& [limit, bytes, name] :
       {std::tuple{limit_stack, limits.stack_bytes, "stack_bytes"},
        {limit_heap, limits.heap_bytes, "heap_bytes"},
        {limit_printf, limits.printf_bytes, "printf_bytes"}}) {
    std::size_t present = 0;
    check(driver_.cuCtxGetLimit(&present, limit), "reading a limit of the context");
    if (bytes <= present) continue;
    const auto status = driver_.cuCtxSetLimit(limit, bytes);
    if (status == Status::invalid_value) {
      fail(
          code::invalid_option,
          fmt::format("the driver will not raise {} from {} to {}", name, present, bytes),
          "ask for less, or make this engine before a kernel that uses malloc or printf is loaded");
    }
    check(status, "raising a limit of the context");
  }
}

void CudaDevice::outside_capture(const std::function<void()>& work) {
  if (ForkWatch::in_child()) fail_forked();
  const OutsideCapture outside(driver_);
  work();
}

void CudaDevice::collect() {
  if (retirement_.is_empty()) return;
  const OutsideCapture outside(driver_);
  retirement_.collect();
}

std::shared_ptr<CUstream_st> CudaDevice::create_stream(bool blocking) {
  const Scope scope(*this);
  Stream stream = nullptr;
  check(driver_.cuStreamCreate(&stream, blocking ? 0 : stream_non_blocking), "creating a stream");
  return {stream, [self = shared_from_this()](Stream handle) {
            self->release([&] { self->driver_.cuStreamDestroy(handle); });
          }};
}

void CudaDevice::require_own(Stream stream) {
  const Scope scope(*this);
  Context owner = nullptr;
  check(driver_.cuStreamGetCtx(stream, &owner), "examining a stream");
  if (owner == context_) return;
  DeviceTag tag{owner, info().index};
  if (driver_.cuCtxPushCurrent(owner) == success) {
    driver_.cuCtxGetDevice(&tag.index);
    driver_.cuCtxPopCurrent(&owner);
  }
  // A green context shares the primary one's code and memory.
  if (primary_.get() == context_ && tag.index == info().index &&
      driver_.green_multiprocessors(stream) > 0)
    return;
  fail_foreign(tag, "the stream");
}

bool CudaDevice::is_capturing(Stream stream) {
  const Scope scope(*this);
  int capturing = 0;
  const auto status = driver_.cuStreamIsCapturing(stream, &capturing);
  return status == stream_capture_implicit || (status == success && capturing != 0);
}

std::shared_ptr<CUevent_st> CudaDevice::record(Stream stream) {
  const Scope scope(*this);
  Event made = nullptr;
  check(driver_.cuEventCreate(&made, 0), "creating an event");
  std::shared_ptr<CUevent_st> event(made, [self = shared_from_this()](Event handle) {
    self->release([&] { self->driver_.cuEventDestroy(handle); });
  });
  check(driver_.cuEventRecord(event.get(), stream), "recording an event");
  return event;
}

void CudaDevice::wait(Stream stream, Event event) {
  const Scope scope(*this);
  check(driver_.cuStreamWaitEvent(stream, event, 0), "making a stream wait");
}

double CudaDevice::milliseconds_between(Event start, Event end) {
  const Scope scope(*this);
  float milliseconds = 0;
  check(driver_.cuEventElapsedTime(&milliseconds, start, end), "timing events");
  return milliseconds;
}

void CudaDevice::synchronize() {
  const Scope scope(*this);
  const auto wait = in_flight_.begin_wait(std::nullopt);
  const auto dropped = retirement_.mark();
  check(driver_.cuCtxSynchronize(), "waiting for the device");
  in_flight_.finished(wait);
  if (retirement_.is_empty()) return;
  const OutsideCapture outside(driver_);
  retirement_.free_before(dropped);
}

void CudaDevice::synchronize(Stream stream) {
  const Scope scope(*this);
  const auto wait = in_flight_.begin_wait(stream);
  check(driver_.cuStreamSynchronize(stream), "waiting for a stream");
  in_flight_.finished(wait);
  collect();
}

void CudaDevice::synchronize(Event event) {
  const Scope scope(*this);
  check(driver_.cuEventSynchronize(event), "waiting for an event");
  collect();
}

bool CudaDevice::done(Stream stream) {
  const Scope scope(*this);
  const auto status = driver_.cuStreamQuery(stream);
  if (status != not_ready) check(status, "polling a stream");
  return status == success;
}

bool CudaDevice::done(Event event) {
  const Scope scope(*this);
  const auto status = driver_.cuEventQuery(event);
  if (status != not_ready) check(status, "polling an event");
  return status == success;
}

}  // namespace cukiln::detail::cuda
