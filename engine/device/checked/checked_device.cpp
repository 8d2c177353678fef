#include "device/checked/checked_device.hpp"

#include "platform/fork.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail {
namespace {

/// Left unused on each side of a buffer, so that a pointer which has left it is still taken for
/// its.
constexpr std::size_t guard_bytes = 4096;
/// The driver starts every allocation at a multiple of this.
constexpr std::size_t allocation_step = 256;

}  // namespace

std::shared_ptr<Device> CheckedDevice::around(const std::shared_ptr<Device>& inner) {
  struct Open {
    ProcessMutex mutex;
    std::map<Device*, std::weak_ptr<Device>> by_inner;
  };
  static auto& open = process_static<Open>();
  const std::lock_guard lock(open.mutex);
  std::erase_if(open.by_inner, [](const auto& entry) { return entry.second.expired(); });
  auto& known = open.by_inner[inner.get()];
  auto device = known.lock();
  if (!device) known = device = std::make_shared<CheckedDevice>(inner);
  return device;
}

CheckedDevice::CheckedDevice(std::shared_ptr<Device> inner)
    : Device(inner->info()), inner_(std::move(inner)) {}

CheckedDevice::CheckResources::CheckResources(Device& device, KnownRanges& ranges)
    : stream(device.create_stream(false)),
      faults(device, ranges, stream.get()),
      tables(device, stream.get()) {}

CheckedDevice::CheckResources& CheckedDevice::check_resources() {
  if (ready_ == nullptr) {
    const std::lock_guard lock(mutex_);
    if (!resources_) ready_ = &resources_.emplace(*inner_, *ranges_);
  }
  return *ready_;
}

// From sm_80 on, the driver keeps 1 KiB for itself. A block is given multiples of 128 bytes.
std::uint32_t CheckedDevice::shared_bytes_of_block(std::size_t static_bytes,
                                                   std::size_t dynamic_bytes) const {
  const std::size_t reserved = architecture().number >= 80 ? 1024 : 0;
  return (reserved + (static_bytes + 15) / 16 * 16 + dynamic_bytes + 127) / 128 * 128;
}

OwnedMemory CheckedDevice::allocate(std::size_t bytes, MemoryKind kind) {
  struct Owned {
    std::shared_ptr<void> memory;
    std::shared_ptr<void> entry;  // It goes first, so that no address is ever listed twice.
  };
  const bool is_checking = ready_ != nullptr || environment("CUKILN_CHECKED") == "1";
  const std::size_t guard = is_checking ? guard_bytes : 0;
  const bool on_host = kind == MemoryKind::host;
  auto [memory, uses] = inner_->allocate(bytes + 2 * guard, kind);
  const auto owned = std::make_shared<Owned>(Owned{std::move(memory), {}});
  const auto from = reinterpret_cast<std::uintptr_t>(owned->memory.get());
  const auto step = on_host ? 1 : allocation_step;
  owned->entry =
      ranges_->add({{from, from + (bytes + 2 * guard + step - 1) / step * step, from + guard,
                     from + guard + bytes},
                    on_host ? MemoryRange::Kind::host_buffer : MemoryRange::Kind::buffer});
  return {{owned, static_cast<char*>(owned->memory.get()) + guard}, std::move(uses)};
}

std::shared_ptr<void> CheckedDevice::register_range(const void* address, std::size_t bytes) {
  return ranges_->add(MemoryRange::bare(MemoryRange::Kind::registered,
                                        reinterpret_cast<std::uintptr_t>(address), bytes));
}

template <class Wait>
bool CheckedDevice::wait_and_report(std::optional<CUstream_st*> stream, const Wait& wait) {
  auto* check_resources = ready_.load();
  if (check_resources == nullptr || ForkWatch::in_child()) return wait();
  const auto covered = check_resources->faults.covered_by(stream);
  if (!wait()) return false;
  check_resources->faults.report(stream.value_or(nullptr), covered);
  return true;
}

void CheckedDevice::synchronize() {
  wait_and_report(std::nullopt, [this] { return inner_->synchronize(), true; });
}

void CheckedDevice::synchronize(CUstream_st* stream) {
  wait_and_report(stream, [&] { return inner_->synchronize(stream), true; });
}

void CheckedDevice::synchronize(CUevent_st* event) {
  wait_and_report(nullptr, [&] { return inner_->synchronize(event), true; });
}

bool CheckedDevice::done(CUstream_st* stream) {
  return wait_and_report(stream, [&] { return inner_->done(stream); });
}

bool CheckedDevice::done(CUevent_st* event) {
  return wait_and_report(nullptr, [&] { return inner_->done(event); });
}

}  // namespace cukiln::detail
