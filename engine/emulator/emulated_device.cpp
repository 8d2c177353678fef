#include "emulator/emulated_device.hpp"

#include <chrono>
#include <cstring>
#include <utility>

#include "diagnostics/text.hpp"
#include "emulator/memory/addresses.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail::emulator {
namespace {

using Moment = std::chrono::steady_clock::time_point;

const Moment& moment_of(CUevent_st* event) {
  return *reinterpret_cast<const Moment*>(event);
}

void require_host_memory(const void* address) {
  if (reinterpret_cast<std::uintptr_t>(address) >> zone_bits < first_window_zone) return;
  fail(code::invalid_argument, fmt::format("{} is device memory, and not the host's", address),
       "copy between two views with copy_from");
}

}  // namespace

EmulatedDevice::EmulatedDevice(const Specification& specification)
    : Device(describe(specification)),
      attribute_limits_(attribute_limits_of(specification)),
      machine_(specification) {}

std::unique_lock<std::mutex> EmulatedDevice::take_turn(CUstream_st* stream) {
  auto turn = lock();
  if (!is_default_stream(stream) && !streams_.contains(stream)) {
    fail(code::wrong_device, "the stream is not one of this emulator's, or was destroyed",
         "use a stream that this engine made: the emulator cannot use CUDA's");
  }
  if (fault_) {
    machine_.printed.flush();
    std::rethrow_exception(std::exchange(fault_, nullptr));
  }
  return turn;
}

std::byte* EmulatedDevice::host_pointer(const void* address, std::size_t bytes) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  const auto region = find_region(number);
  if (region && region->owner == &machine_ && region->holds(number, bytes))
    return region->at(number);
  fail(code::invalid_argument,
       fmt::format("the {} at {} are not within one live allocation of this device",
                   counted(bytes, "byte"), address),
       "check the view's pointer and size, and keep the buffer that it looks into");
}

OwnedMemory EmulatedDevice::allocate(std::size_t bytes, MemoryKind kind) {
  const bool on_host = kind == MemoryKind::host || kind == MemoryKind::managed;
  auto* region =
      new OwnedRegion({.owner = &machine_,
                       .kind = on_host ? Allocation::Kind::host_buffer : Allocation::Kind::buffer,
                       .size = bytes,
                       .is_managed = kind == MemoryKind::managed});
  // NOLINTNEXTLINE(performance-no-int-to-ptr): an address that only kernels can use.
  return {{reinterpret_cast<void*>((*region)->base), [self = shared_from_this(), region](void*) {
             const auto idle = self->lock();
             delete region;
           }}};
}

void EmulatedDevice::prefetch(const void* address, std::size_t bytes, bool, CUstream_st* stream) {
  const auto turn = take_turn(stream);
  host_pointer(address, bytes);
  if (!find_region(reinterpret_cast<std::uintptr_t>(address))->is_managed) fail_not_managed();
}

std::optional<Device::Allocated> EmulatedDevice::allocation_at(std::uint64_t address) {
  const auto region = find_region(address);
  if (!region || !region->holds(address, 1)) return std::nullopt;
  return Allocated{region->base, region->size};
}

void EmulatedDevice::copy(void* to, const void* from, std::size_t bytes, CopyDirection direction,
                          CUstream_st* stream) {
  const auto turn = take_turn(stream);
  if (direction != CopyDirection::on_device)
    require_host_memory(direction == CopyDirection::to_host ? to : from);
  std::memmove(direction == CopyDirection::to_host ? to : host_pointer(to, bytes),
               direction == CopyDirection::to_device ? from : host_pointer(from, bytes), bytes);
}

void EmulatedDevice::zero(void* address, std::size_t bytes, CUstream_st* stream) {
  const auto turn = take_turn(stream);
  std::memset(host_pointer(address, bytes), 0, bytes);
}

std::shared_ptr<CUstream_st> EmulatedDevice::create_stream(bool) {
  const auto identity = std::make_shared<char>();
  auto* stream = reinterpret_cast<CUstream_st*>(identity.get());
  {
    const auto idle = lock();
    streams_.insert(stream);
  }
  return {stream, [self = shared_from_this(), identity](CUstream_st* handle) {
            const auto idle = self->lock();
            self->streams_.erase(handle);
          }};
}

void EmulatedDevice::require_own(CUstream_st* stream) {
  take_turn(stream).unlock();
}

std::shared_ptr<CUevent_st> EmulatedDevice::record(CUstream_st*) {
  const auto moment = std::make_shared<Moment>(std::chrono::steady_clock::now());
  return {moment, reinterpret_cast<CUevent_st*>(moment.get())};
}

// The work before an event is done by the time that the event exists.
void EmulatedDevice::wait(CUstream_st*, CUevent_st*) {}

double EmulatedDevice::milliseconds_between(CUevent_st* start, CUevent_st* end) {
  return std::chrono::duration<double, std::milli>(moment_of(end) - moment_of(start)).count();
}

void EmulatedDevice::synchronize() {
  const auto turn = take_turn(nullptr);
  machine_.printed.flush();
}

void EmulatedDevice::synchronize(CUstream_st*) {
  synchronize();
}

void EmulatedDevice::synchronize(CUevent_st*) {
  synchronize();
}

bool EmulatedDevice::done(CUstream_st*) {
  synchronize();
  return true;
}

bool EmulatedDevice::done(CUevent_st*) {
  synchronize();
  return true;
}

std::shared_ptr<Device> open_emulator(std::string_view architecture) {
  struct Open {
    std::mutex mutex;
    std::map<int, std::weak_ptr<Device>> by_architecture;
  };
  static auto& open = process_static<Open>();
  const auto& specification = specification_of(architecture);
  const std::lock_guard lock(open.mutex);
  auto& known = open.by_architecture[specification.architecture];
  auto device = known.lock();
  if (!device) known = device = std::make_shared<EmulatedDevice>(specification);
  return device;
}

}  // namespace cukiln::detail::emulator
