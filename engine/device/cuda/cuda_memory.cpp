// The half of a CudaDevice that allocates and copies.
#include "device/cuda/cuda_uses.hpp"

namespace cukiln::detail::cuda {

Status CudaDevice::allocate_by(const std::function<Status()>& allocate) {
  retirement_.make_room();
  const auto status = allocate();
  if (status != out_of_memory) return status;
  release_memory();
  return allocate();
}

void CudaDevice::release_memory() {
  const Scope scope(*this);
  const OutsideCapture outside(driver_);
  retirement_.settle();
  pool_.trim();
}

OwnedMemory CudaDevice::allocate(std::size_t bytes, MemoryKind kind) {
  using enum MemoryKind;
  const Scope scope(*this);
  const OutsideCapture outside(driver_);
  if (kind == pooled && !has_pools_) kind = device;
  auto uses = std::make_shared<CudaUses>(
      *this, kind == pooled ? Uses::Follow::at_first : Uses::Follow::never);
  void* address = nullptr;
  const auto status = allocate_by([&] {
    if (kind == pooled) return pool_.allocate(&address, bytes);
    if (kind == managed) return driver_.cuMemAllocManaged(&address, bytes, attach_global);
    return kind == host ? driver_.cuMemAllocHost(&address, bytes)
                        : driver_.cuMemAlloc(&address, bytes);
  });
  if (status != success) fail_to_allocate(status, bytes, kind);
  const auto retire = [self = shared_from_this(), uses, bytes, kind](void* memory) {
    if (ForkWatch::in_child()) return;  // The lock may be held for good.
    {
      const std::lock_guard lock(self->allocations_mutex_);
      self->allocations_.erase(reinterpret_cast<std::uintptr_t>(memory));
    }
    uses->retire(
        kind == pooled ? Retired::Kind::pooled : Retired::Kind::memory,
        reinterpret_cast<std::uintptr_t>(memory), bytes, [&owner = *self, memory, bytes, kind] {
          if (kind == pooled) return owner.pool_.free(memory, bytes);
          kind == host ? owner.driver_.cuMemFreeHost(memory) : owner.driver_.cuMemFree(memory);
        });
  };
  OwnedMemory owned{{address, retire}, uses};
  const std::lock_guard lock(allocations_mutex_);
  allocations_[reinterpret_cast<std::uintptr_t>(address)] = {bytes, std::move(uses)};
  return owned;
}

void CudaDevice::lend_memory_at(std::uint64_t address, Stream stream) {
  const std::lock_guard lock(allocations_mutex_);
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return;
  const auto& [start, allocation] = *std::prev(next);
  if (address - start < allocation.first) allocation.second->note(stream);
}

void CudaDevice::lend_if_captured(const void* to, const void* from, Stream stream) {
  if (stream == nullptr || !is_capturing(stream)) return;
  for (const auto* side : {to, from})
    lend_memory_at(reinterpret_cast<std::uintptr_t>(side), stream);
}

void CudaDevice::fail_to_allocate(Status status, std::size_t bytes, MemoryKind kind) {
  // The driver calls an absurd size invalid, not too large.
  auto diagnostic = explain(status == invalid_value ? out_of_memory : status, "allocating");
  std::size_t free = 0;
  std::size_t total = 0;
  if (diagnostic.code == code::out_of_memory) {
    diagnostic.message = kind == MemoryKind::host || driver_.cuMemGetInfo(&free, &total) != success
                             ? fmt::format("cannot allocate {} bytes", bytes)
                             : fmt::format("cannot allocate {} bytes: the GPU has {} free of {}",
                                           bytes, free, total);
  }
  fail(std::move(diagnostic));
}

void CudaDevice::copy(void* to, const void* from, std::size_t bytes, CopyDirection direction,
                      Stream stream) {
  const Scope scope(*this);
  const auto function = direction == CopyDirection::to_device ? driver_.cuMemcpyHtoDAsync
                        : direction == CopyDirection::to_host ? driver_.cuMemcpyDtoHAsync
                                                              : driver_.cuMemcpyDtoDAsync;
  check(function(to, from, bytes, stream), "copying");
  lend_if_captured(to, from, stream);
}

void CudaDevice::zero(void* address, std::size_t bytes, Stream stream) {
  const Scope scope(*this);
  check(driver_.cuMemsetD8Async(address, 0, bytes, stream), "zeroing memory");
  lend_if_captured(address, nullptr, stream);
}

void CudaDevice::copy_rows(const RowCopy& rows, CopyDirection direction, Stream stream) {
  const Scope scope(*this);
  const auto side = [&](const void* address, CopyDirection if_on_host, std::size_t pitch) {
    return Copy3D::Side::at(address, direction == if_on_host ? Copy3D::host : Copy3D::device, pitch,
                            rows.rows);
  };
  const Copy3D copy{side(rows.from, CopyDirection::to_device, rows.from_pitch),
                    side(rows.to, CopyDirection::to_host, rows.to_pitch), rows.row_bytes, rows.rows,
                    1};
  check(driver_.cuMemcpy3DAsync(&copy, stream), "copying rows");
  lend_if_captured(rows.to, rows.from, stream);
}

void CudaDevice::copy_from_peer(void* to, Device& source, const void* from, std::size_t bytes,
                                Stream stream) {
  if (source.info().emulated) return Device::copy_from_peer(to, source, from, bytes, stream);
  const Scope scope(*this);
  check(driver_.cuMemcpyPeerAsync(to, context_, from, source.context(), bytes, stream),
        "copying between devices");
}

void CudaDevice::prefetch(const void* address, std::size_t bytes, bool to_host, Stream stream) {
  const Scope scope(*this);
  const auto status =
      driver_.cuMemPrefetchAsync(address, bytes, to_host ? host_as_device : info().index, stream);
  if (status == invalid_value || status == invalid_device) fail_not_managed();
  check(status, "prefetching");
}

std::optional<Device::Allocated> CudaDevice::allocation_at(std::uint64_t address) {
  const Scope scope(*this);
  if (retirement_.holds_memory_at(address)) return std::nullopt;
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
      address - range.start < range.bytes && !(type == Copy3D::host && reaches_host_memory());
  return has_bounds ? range : Allocated{};
}

std::optional<int> CudaDevice::device_holding(std::uint64_t address) {
  const Scope scope(*this);
  std::array attributes{PointerAttribute::memory_type, PointerAttribute::is_managed,
                        PointerAttribute::device_ordinal};
  unsigned type = 0;
  unsigned is_managed = 0;
  int ordinal = 0;
  std::array<void*, 3> values{&type, &is_managed, &ordinal};
  const auto status =
      driver_.cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), address);
  if (status != success || type == 0)
    return address != 0 && reaches_host_memory() ? std::optional(info().index) : std::nullopt;
  return type == Copy3D::host || is_managed != 0 ? info().index : ordinal;
}

bool CudaDevice::reaches_host_memory() {
  int value = 0;
  driver_.cuDeviceGetAttribute(&value, DeviceAttribute::pageable_memory_access, info().index);
  return value != 0;
}

}  // namespace cukiln::detail::cuda
