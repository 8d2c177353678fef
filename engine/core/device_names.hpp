#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/device.hpp"

/// What EngineOptions::device and CUKILN_DEVICE may say.
namespace cukiln::detail {

/// The devices in a list with commas. Throws `invalid-option` if one is left out.
std::vector<std::string> split_devices(const std::string& list);
/// Of the option or else of the variable; empty if neither is set.
std::string first_device_in(std::string choice);
std::shared_ptr<Device> open_named_device(const std::string& choice, const Log& log);

}  // namespace cukiln::detail
