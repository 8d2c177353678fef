#pragma once

#include <memory>

#include "cukiln/engine.hpp"
#include "device/device.hpp"
#include "service/compile_service.hpp"

namespace cukiln::detail {

/// What an Engine is made of. Several may share a workshop.
struct EngineParts {
  std::shared_ptr<Device> device;
  std::shared_ptr<Workshop> workshop;

  static EngineParts of(const Engine& engine) { return {engine.device_, engine.workshop_}; }
  Engine assemble(const EngineOptions& options) const { return {*this, options}; }
};

inline std::shared_ptr<Workshop> workshop_for(const Device& device, const EngineOptions& options) {
  return std::make_shared<Workshop>(
      CompilerOptions{options.toolkit_dir, options.log, options.cache, options.workers},
      device.driver_version());
}

inline Destination destination_of(const Device& device) {
  return {.architecture = device.architecture(),
          .emulated = device.info().emulated,
          .facts = facts_of(device.info())};
}

}  // namespace cukiln::detail
