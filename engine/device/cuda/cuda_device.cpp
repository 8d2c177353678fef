#include "device/cuda/cuda_device.hpp"

#include "device/cuda/status.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail::cuda {

CudaDevice::CudaDevice(const Driver& driver, DeviceInfo info, Context context,
                       std::shared_ptr<void> primary)
    : Device(std::move(info)), driver_(driver), context_(context), primary_(std::move(primary)) {}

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

void CudaDevice::settle() {
  try {
    synchronize();
  } catch (const Error&) {  // The driver repeats a fault at every later call.
  }
}

std::shared_ptr<void> CudaDevice::allocate(std::size_t bytes, bool on_host) {
  const Scope scope(*this);
  void* address = nullptr;
  const auto status =
      on_host ? driver_.cuMemAllocHost(&address, bytes) : driver_.cuMemAlloc(&address, bytes);
  if (status != success) {
    // The driver calls an absurd size invalid, not too large.
    auto diagnostic = explain(status == invalid_value ? out_of_memory : status, "allocating");
    std::size_t free = 0;
    std::size_t total = 0;
    if (diagnostic.code == code::out_of_memory) {
      diagnostic.message = on_host || driver_.cuMemGetInfo(&free, &total) != success
                               ? fmt::format("cannot allocate {} bytes", bytes)
                               : fmt::format("cannot allocate {} bytes: the GPU has {} free of {}",
                                             bytes, free, total);
    }
    fail(std::move(diagnostic));
  }
  return {address, [self = shared_from_this(), on_host](void* memory) {
            self->release(true, [&] {
              on_host ? self->driver_.cuMemFreeHost(memory) : self->driver_.cuMemFree(memory);
            });
          }};
}

void CudaDevice::copy(void* to, const void* from, std::size_t bytes, CopyDirection direction,
                      Stream stream) {
  const Scope scope(*this);
  const auto function = direction == CopyDirection::to_device ? driver_.cuMemcpyHtoDAsync
                        : direction == CopyDirection::to_host ? driver_.cuMemcpyDtoHAsync
                                                              : driver_.cuMemcpyDtoDAsync;
  check(function(to, from, bytes, stream), "copying");
}

void CudaDevice::zero(void* address, std::size_t bytes, Stream stream) {
  const Scope scope(*this);
  check(driver_.cuMemsetD8Async(address, 0, bytes, stream), "zeroing memory");
}

std::optional<Device::Allocated> CudaDevice::allocation_at(std::uint64_t address) {
  const Scope scope(*this);
  // Of memory that is mapped in pieces, this range is the whole reservation.
  std::array attributes{PointerAttribute::memory_type, PointerAttribute::range_start,
                        PointerAttribute::range_size};
  unsigned type = 0;
  Allocated range;
  std::array<void*, 3> values{&type, &range.start, &range.bytes};
  const auto status =
      driver_.cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), address);
  if (status != success || type == 0) return std::nullopt;
  // A device that reaches all host memory may go on beyond the part that is page-locked.
  const bool has_bounds =
      address - range.start < range.bytes && !(type == Copy2D::host && reaches_host_memory());
  return has_bounds ? range : Allocated{};
}

bool CudaDevice::reaches_host_memory() {
  int value = 0;
  driver_.cuDeviceGetAttribute(&value, DeviceAttribute::pageable_memory_access, info().index);
  return value != 0;
}

void CudaDevice::outside_capture(const std::function<void()>& work) {
  int mode = capture_mode_relaxed;
  const auto exchange = driver_.cuThreadExchangeStreamCaptureMode;
  const std::unique_ptr<int, decltype(exchange)> restore(
      exchange(&mode) == success ? &mode : nullptr, exchange);
  work();
}

std::shared_ptr<CUstream_st> CudaDevice::create_stream(bool blocking) {
  const Scope scope(*this);
  Stream stream = nullptr;
  check(driver_.cuStreamCreate(&stream, blocking ? 0 : stream_non_blocking), "creating a stream");
  return {stream, [self = shared_from_this()](Stream handle) {
            self->release(false, [&] { self->driver_.cuStreamDestroy(handle); });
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

std::shared_ptr<CUevent_st> CudaDevice::create_event(unsigned flags) {
  const Scope scope(*this);
  Event event = nullptr;
  check(driver_.cuEventCreate(&event, flags), "creating an event");
  return {event, [self = shared_from_this()](Event handle) {
            self->release(false, [&] { self->driver_.cuEventDestroy(handle); });
          }};
}

std::shared_ptr<CUevent_st> CudaDevice::record(Stream stream) {
  const Scope scope(*this);
  auto event = create_event(0);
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
  check(driver_.cuCtxSynchronize(), "waiting for the device");
  in_flight_.finished(wait);
}

void CudaDevice::synchronize(Stream stream) {
  const Scope scope(*this);
  const auto wait = in_flight_.begin_wait(stream);
  check(driver_.cuStreamSynchronize(stream), "waiting for a stream");
  in_flight_.finished(wait);
}

void CudaDevice::synchronize(Event event) {
  const Scope scope(*this);
  check(driver_.cuEventSynchronize(event), "waiting for an event");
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
