#pragma once

#include <memory>
#include <vector>

#include "compile/image.hpp"
#include "device/device.hpp"

namespace cukiln::detail {

struct ModuleState {
  std::shared_ptr<Device> device;
  std::shared_ptr<const ImageData> image;
  std::unique_ptr<DeviceModule> code;
};

struct KernelState {
  struct Overload {
    const ImageKernel* kernel;
    DeviceFunction* function;
  };

  std::shared_ptr<ModuleState> module;  ///< Owns what `overloads` points to.
  std::vector<Overload> overloads;
};

}  // namespace cukiln::detail
