#pragma once

#include "compile/request/device_facts.hpp"
#include "cukiln/options.hpp"

namespace cukiln::detail {

/// `options`, and those of the source's defaults that they do not override. A default for one of
/// the device's `facts` only stands in where there is no device.
Options with_defaults_of(const Source& source, Options options, const DeviceFacts& facts);

}  // namespace cukiln::detail
