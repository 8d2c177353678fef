#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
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

  KernelState(std::shared_ptr<ModuleState> owner, std::string_view name);

  // All that most launches read. The driver's own work evicts it from the cache each time, so it is
  // kept small and in one place.
  Device* device;
  DeviceFunction* first_function = nullptr;
  std::size_t key_count = SIZE_MAX;  ///< Matches no launch if there are overloads or too many keys.
  std::array<std::uint32_t, 26> keys{};

  std::shared_ptr<ModuleState> module;  ///< Owns what the rest points to.
  std::vector<Overload> overloads;
};

}  // namespace cukiln::detail
