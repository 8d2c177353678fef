#pragma once

#include <vector>

#include "cukiln/engine.hpp"

namespace cukiln::inline CUKILN_RELEASE {

struct PreparedDevice {
  Engine engine;
  std::vector<Module> modules;  ///< One for each job.
};

/// Opens every GPU, and compiles and loads the jobs for each, in parallel. Devices that need the
/// same code share a compile, and all the engines share their workers and their cache.
///
/// `options.device`, or else CUKILN_DEVICE, may list the devices: "0,2" or
/// "emulator:sm_80,emulator". "auto" is every GPU or, if there is none, the emulator.
CUKILN_API std::vector<PreparedDevice> prepare_devices(const std::vector<Job>& jobs,
                                                       const EngineOptions& options = {});

}  // namespace cukiln::inline CUKILN_RELEASE
