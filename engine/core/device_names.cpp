#include "core/device_names.hpp"

#include <algorithm>

#include "device/checked/checked_device.hpp"
#include "device/cuda/cuda_device.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "emulator/emulated_device.hpp"
#include "platform/process.hpp"

namespace cukiln::detail {

std::vector<std::string> split_devices(const std::string& list) {
  auto choices = split_list(list);
  if (choices.empty() || std::count(choices.begin(), choices.end(), "") > 0) {
    fail(code::invalid_option, fmt::format("the list of devices '{}' has an empty entry", list),
         "write it like 0,2 or emulator:sm_80,emulator");
  }
  return choices;
}

std::string first_device_in(std::string choice) {
  if (choice.empty()) choice = environment("CUKILN_DEVICE");
  return choice.empty() ? choice : split_devices(choice).front();
}

std::shared_ptr<Device> open_named_device(const std::string& choice, const Log& log) {
  constexpr std::string_view emulated = "emulator:";
  constexpr std::string_view usual_architecture = "sm_90";
  if (choice == "emulator") return emulator::open_emulator(usual_architecture);
  if (choice.starts_with(emulated)) return emulator::open_emulator(choice.substr(emulated.size()));
  const auto number = parse_unsigned(choice);
  if (!number && !choice.empty() && choice != "auto") {
    fail(code::invalid_option, fmt::format("'{}' is not a device", choice),
         "set the device (or CUKILN_DEVICE) to a GPU's number, emulator, emulator:sm_80 or auto");
  }
  try {
    return CheckedDevice::around(open_cuda_device(number));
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

}  // namespace cukiln::detail
