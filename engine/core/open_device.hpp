#pragma once

#include "core/device_names.hpp"

namespace cukiln::detail {

/// `choice` is EngineOptions::device. The tests link a library with another definition of this.
std::shared_ptr<Device> open_device(const std::string& choice, const Log& log);

}  // namespace cukiln::detail
