#include "emulator/emulated_device.hpp"

#include <chrono>
#include <cstring>
#include <utility>

#include "diagnostics/text.hpp"
#include "emulator/definedness/report.hpp"
#include "emulator/memory/addresses.hpp"
#include "emulator/streams/copy_checks.hpp"
#include "platform/fork.hpp"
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

AddressRange range_of(const void* address, std::size_t bytes) {
  return {reinterpret_cast<std::uintptr_t>(address), bytes};
}

/// Empty unless it is in a host buffer.
AddressRange host_buffer_at(const void* address, std::size_t bytes) {
  const auto range = range_of(address, bytes);
  const auto region = find_region(range.start);
  return region && region->holds(range.start, bytes) ? range : AddressRange{};
}

HostCopy describe_copy(void* to, const void* from, std::size_t bytes, CopyDirection direction,
                       const char* name) {
  HostCopy copy{name, range_of(from, from != nullptr ? bytes : 0), range_of(to, bytes)};
  if (direction == CopyDirection::to_host) copy.on_host = copy.written = host_buffer_at(to, bytes);
  if (direction == CopyDirection::to_device) copy.on_host = copy.read = host_buffer_at(from, bytes);
  return copy;
}

}  // namespace

EmulatedDevice::EmulatedDevice(const Specification& specification)
    : Device(describe(specification)),
      attribute_limits_(attribute_limits_of(specification)),
      machine_(specification) {}

void EmulatedDevice::require_whole() {
  if (!is_lost()) return;
  fail(code::forked_process, "this process was forked while another thread used its emulator",
       "make a new Engine in the child, or fork between launches");
}

std::unique_lock<std::mutex> EmulatedDevice::lock() {
  require_whole();
  return std::unique_lock<std::mutex>(mutex_);
}

std::unique_lock<std::mutex> EmulatedDevice::take_turn(CUstream_st* stream) {
  auto turn = lock();
  if (!machine_.streams.has_stream(stream)) {
    fail(code::wrong_device, "the stream is not one of this emulator's, or was destroyed",
         "use a stream that this engine made: the emulator cannot use CUDA's");
  }
  if (fault_) {
    machine_.printed.flush();
    std::rethrow_exception(std::exchange(fault_, nullptr));
  }
  return turn;
}

std::shared_ptr<Region> EmulatedDevice::region_holding(const void* address, std::size_t bytes) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  auto region = find_region(number);
  if (region && region->owner == &machine_ && region->holds(number, bytes)) return region;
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
             self->when_idle([region] { delete region; });
           }}};
}

void EmulatedDevice::prefetch(const void* address, std::size_t bytes, bool, CUstream_st* stream) {
  const auto turn = take_turn(stream);
  if (!region_holding(address, bytes)->is_managed) fail_not_managed();
}

std::optional<Device::Allocated> EmulatedDevice::allocation_at(std::uint64_t address) {
  const auto region = find_region(address);
  if (!region || !region->holds(address, 1)) return std::nullopt;
  return Allocated{region->base, region->size};
}

void EmulatedDevice::defer(std::optional<Diagnostic> fault) {
  if (fault && !fault_) fault_ = std::make_exception_ptr(Error(std::move(*fault)));
}

void EmulatedDevice::transfer(void* to, const void* from, std::size_t bytes,
                              CopyDirection direction, CUstream_st* stream, const char* name) {
  const auto [to_address, from_address] =
      std::pair(range_of(to, bytes).start, range_of(from, bytes).start);
  const auto target = direction != CopyDirection::to_host ? region_holding(to, bytes) : nullptr;
  const auto source = direction != CopyDirection::to_device && from != nullptr
                          ? region_holding(from, bytes)
                          : nullptr;
  if (bytes == 0) return;
  std::optional<HostCopy> checked;
  if (machine_.checked_modules > 0) {
    checked = describe_copy(to, from, bytes, direction, name);
    defer(check_copy(machine_, *checked, stream));
  }
  void* destination = target ? target->at(to_address) : to;
  from == nullptr ? std::memset(destination, 0, bytes)
                  : std::memmove(destination, source ? source->at(from_address) : from, bytes);

  // What the host can reach is the host's to read.
  if (!target || target->kind == Allocation::Kind::host_buffer) {
    if (source) defer(check_result(*source, from_address, bytes));
  } else if (source) {
    target->definedness.copy(target->offset_of(to_address), source->definedness,
                             source->offset_of(from_address), bytes);
  } else {
    target->definedness.fill(target->offset_of(to_address), bytes);
  }
  if (checked) queue_copy(machine_, *checked, stream);
}

void EmulatedDevice::copy(void* to, const void* from, std::size_t bytes, CopyDirection direction,
                          CUstream_st* stream) {
  constexpr std::array names{"a copy to the device", "a copy to the host", "a copy on the device"};
  const auto turn = take_turn(stream);
  if (direction != CopyDirection::on_device)
    require_host_memory(direction == CopyDirection::to_host ? to : from);
  transfer(to, from, bytes, direction, stream, names.at(static_cast<std::size_t>(direction)));
}

void EmulatedDevice::zero(void* address, std::size_t bytes, CUstream_st* stream) {
  const auto turn = take_turn(stream);
  transfer(address, nullptr, bytes, CopyDirection::on_device, stream, "a fill with zeros");
}

void EmulatedDevice::raise_limits(const DeviceLimits& limits) {
  const auto idle = lock();
  machine_.stack_bytes = std::max(machine_.stack_bytes, limits.stack_bytes);
  machine_.heap.raise_size(limits.heap_bytes);
  machine_.printed.raise_size(limits.printf_bytes);
}

std::shared_ptr<CUstream_st> EmulatedDevice::create_stream(bool blocking) {
  const auto identity = std::make_shared<char>();
  auto* stream = reinterpret_cast<CUstream_st*>(identity.get());
  {
    const auto idle = lock();
    machine_.streams.add_stream(stream, blocking);
  }
  return {stream, [self = shared_from_this(), identity](CUstream_st* handle) {
            self->when_idle([&] { self->machine_.streams.remove_stream(handle); });
          }};
}

void EmulatedDevice::require_own(CUstream_st* stream) {
  take_turn(stream).unlock();
}

std::shared_ptr<CUevent_st> EmulatedDevice::record(CUstream_st* stream) {
  const auto moment = std::make_shared<Moment>(std::chrono::steady_clock::now());
  auto* event = reinterpret_cast<CUevent_st*>(moment.get());
  {
    const auto idle = lock();
    events_[event] = machine_.streams.record(stream);
  }
  return {event, [self = shared_from_this(), moment](CUevent_st* handle) {
            self->when_idle([&] { self->events_.erase(handle); });
          }};
}

// The work before an event is done by the time that the event exists. Another device's may stand
// for any of this one's.
void EmulatedDevice::wait(CUstream_st* stream, CUevent_st* event) {
  const auto idle = lock();
  const auto own = events_.find(event);
  own != events_.end() ? machine_.streams.wait(stream, own->second)
                       : void(machine_.streams.settle(nullptr));
}

double EmulatedDevice::milliseconds_between(CUevent_st* start, CUevent_st* end) {
  return std::chrono::duration<double, std::milli>(moment_of(end) - moment_of(start)).count();
}

template <class ClockOf>
void EmulatedDevice::await(const ClockOf& clock_of) {
  const auto idle = lock();
  const std::optional<StreamOrder::Clock> clock = clock_of();
  for (const auto& work : machine_.streams.settle(clock ? &*clock : nullptr))
    defer(check_host_side(work));
  machine_.printed.flush();
  if (fault_) std::rethrow_exception(std::exchange(fault_, nullptr));
}

void EmulatedDevice::synchronize() {
  await([] { return std::nullopt; });
}

void EmulatedDevice::synchronize(CUstream_st* stream) {
  await([&] { return machine_.streams.record(stream); });
}

void EmulatedDevice::synchronize(CUevent_st* event) {
  await([&] { return events_.contains(event) ? std::optional(events_.at(event)) : std::nullopt; });
}

bool EmulatedDevice::done(CUstream_st* stream) {
  synchronize(stream);
  return true;
}

bool EmulatedDevice::done(CUevent_st* event) {
  synchronize(event);
  return true;
}

std::shared_ptr<Device> open_emulator(std::string_view architecture) {
  struct Open {
    ProcessMutex mutex;
    std::map<int, std::weak_ptr<EmulatedDevice>> by_architecture;
  };
  static auto& open = process_static<Open>();
  const auto& specification = specification_of(architecture);
  const std::lock_guard lock(open.mutex);
  auto& known = open.by_architecture[specification.architecture];
  auto device = known.lock();
  if (device && !device->is_lost()) return device;
  const auto destroy = [](EmulatedDevice* made) {
    if (!made->is_lost()) delete made;
  };
  known = device = {new EmulatedDevice(specification), destroy};
  return device;
}

}  // namespace cukiln::detail::emulator
