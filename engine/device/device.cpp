#include "device/device.hpp"

#include "device/cuda/cuda_device.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/process.hpp"

namespace cukiln::detail {

Device::Device(DeviceInfo info)
    : info_(std::move(info)),
      architecture_(parse_architecture(info_.architecture).value_or(Architecture{})) {}

void Device::fail_foreign(DeviceTag owner, std::string_view object) const {
  fail(code::wrong_device,
       owner.index == info_.index
           ? fmt::format("{} belongs to another CUDA context on device {}", object, owner.index)
           : fmt::format("{} belongs to device {}, but this runs on device {}", object, owner.index,
                         info_.index),
       "make kernels, buffers, textures and streams that work together with the same engine");
}

std::shared_ptr<Device> open_device(std::string choice) {
  if (choice.empty()) choice = environment("CUKILN_DEVICE");
  if (choice.empty() || choice == "auto") return open_cuda_device(std::nullopt);
  if (const auto number = parse_unsigned(choice)) return open_cuda_device(number);
  if (choice == "emulator" || choice.starts_with("emulator:")) {
    fail(code::no_device, "this version of cukiln has no emulator", "choose a GPU by its number");
  }
  fail(code::invalid_option, fmt::format("'{}' is not a device", choice),
       "set the device (or CUKILN_DEVICE) to a GPU's number, or to auto");
}

void fail_empty(std::string_view object) {
  fail(code::invalid_handle,
       fmt::format("{} is empty: it was never made, or was moved from", object),
       "use one that an Engine made");
}

}  // namespace cukiln::detail
