#pragma once

#include <memory>

#include "cukiln/engine.hpp"
#include "device/device.hpp"
#include "service/compile_service.hpp"

namespace cukiln::detail {

/// What an Engine is made of. Several may share a service.
struct EngineParts {
  std::shared_ptr<Device> device;
  std::shared_ptr<CompileService> compile_service;

  static EngineParts of(const Engine& engine) { return {engine.device_, engine.compile_service_}; }
  Engine assemble(const EngineOptions& options) const { return {*this, options}; }
};

inline std::shared_ptr<CompileService> compile_service_for(const Device& device,
                                                           const EngineOptions& options) {
  return CompileService::make(
      CompilerOptions{options.toolkit_dir, options.log, options.cache, options.workers},
      newest_cuda_for(device.architecture(), device.driver_version()));
}

inline Destination destination_of(const Device& device) {
  return {.architecture = device.architecture(),
          .emulated = device.info().emulated,
          .facts = facts_of(device.info())};
}

}  // namespace cukiln::detail
