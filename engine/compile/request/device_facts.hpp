#pragma once

#include <map>
#include <string>
#include <string_view>

#include "cukiln/device.hpp"

namespace cukiln::detail {

/// The macros that tell a kernel of its device, with their values. Empty for a named target.
using DeviceFacts = std::map<std::string, std::string>;

DeviceFacts facts_of(const DeviceInfo& device);
bool is_device_fact(std::string_view macro);

}  // namespace cukiln::detail
