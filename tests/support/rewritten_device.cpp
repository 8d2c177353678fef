// Takes the place of core/open_device.cpp in the tests' own copy of the library. It adds the device
// `emulator:rewritten`, which runs a GPU's checked PTX and host code on the emulator.
#include <mutex>

#include "core/open_device.hpp"
#include "device/checked/checked_device.hpp"
#include "platform/process_static.hpp"
#include "ptx/checks/layout.hpp"

namespace cukiln::detail {
namespace {

struct RewrittenDevice final : CheckedDevice {
  using CheckedDevice::CheckedDevice;

  /// The emulator leaves room between shared variables.
  std::uint32_t shared_bytes_of_block(std::size_t, std::size_t) const override {
    return ptx::shared_offset_mask;
  }
};

struct SharedDevice {
  std::mutex mutex;
  std::weak_ptr<Device> device;
};

}  // namespace

std::shared_ptr<Device> open_device(const std::string& choice, const Log& log) {
  const auto name = first_device_in(choice);
  if (name != "emulator:rewritten") return open_named_device(name, log);
  static auto& shared = process_static<SharedDevice>();
  const std::lock_guard lock(shared.mutex);
  auto device = shared.device.lock();
  if (!device) device = std::make_shared<RewrittenDevice>(open_named_device("emulator", log));
  shared.device = device;
  return device;
}

}  // namespace cukiln::detail
