#include "device/device.hpp"

#include "device/cuda/cuda_device.hpp"
#include "device/emulator/emulated_device.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/process.hpp"

namespace cukiln::detail {

Device::Device(DeviceInfo info)
    : info_(std::move(info)),
      architecture_(parse_architecture(info_.architecture).value_or(Architecture{})) {}

void Device::fail_foreign(DeviceTag owner, std::string_view object) const {
  const auto name = [](int index) {
    return index < 0 ? fmt::format("the emulated sm_{}", -index) : fmt::format("device {}", index);
  };
  fail(code::wrong_device,
       owner.index == tag().index
           ? fmt::format("{} belongs to another CUDA context on {}", object, name(owner.index))
           : fmt::format("{} belongs to {}, but this runs on {}", object, name(owner.index),
                         name(tag().index)),
       "make kernels, buffers, textures and streams that work together with the same engine");
}

std::shared_ptr<Device> open_device(std::string choice, const Log& log) {
  constexpr std::string_view emulated = "emulator:";
  constexpr std::string_view usual_architecture = "sm_90";
  if (choice.empty()) choice = environment("CUKILN_DEVICE");
  if (choice == "emulator") return emulator::open_emulator(usual_architecture);
  if (choice.starts_with(emulated)) return emulator::open_emulator(choice.substr(emulated.size()));
  const auto number = parse_unsigned(choice);
  if (!number && !choice.empty() && choice != "auto") {
    fail(code::invalid_option, fmt::format("'{}' is not a device", choice),
         "set the device (or CUKILN_DEVICE) to a GPU's number, emulator, emulator:sm_80 or auto");
  }
  try {
    return open_cuda_device(number);
  } catch (const Error& error) {
    if (error.code() != code::no_driver && error.code() != code::no_device) throw;
    auto reason = error.diagnostics().front();
    if (choice != "auto") {
      reason.notes.emplace_back(
          "to run without a GPU, set the device (or CUKILN_DEVICE) to emulator");
      fail(std::move(reason));
    }
    log.write(LogLevel::warning, "emulating, as there is no usable GPU: " + reason.message);
    return emulator::open_emulator(usual_architecture);
  }
}

void fail_empty(std::string_view object) {
  fail(code::invalid_handle,
       fmt::format("{} is empty: it was never made, or was moved from", object),
       "use one that an Engine made");
}

}  // namespace cukiln::detail
