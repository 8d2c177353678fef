#pragma once

#include <string>

#include "cukiln/tune.hpp"
#include "tune/compare.hpp"

/// What a stored result is good for. These digests are part of the file's format, and hold no path,
/// no line ending and nothing of the toolkit, so that the file serves on other machines.
namespace cukiln::detail {

struct TuningKey {
  DeviceInfo device;
  std::string kernel;
  std::string problem;
  std::string digest;  ///< Of the kernel, the problem, the sources, the options and the candidates.
};

TuningKey key_of_tuning(const DeviceInfo& device, const Source& source, const std::string& kernel,
                        const TuneOptions& options);

/// Of the user's headers that a compile found on disk or through find_header.
std::string digest_of_headers(const Image& image);

/// Of the integers among the arguments and the module's variables. They may decide which code runs,
/// so a winner that is right for some need not be for others.
std::string digest_of_integers(const Engine& engine, const Kernel& kernel,
                               const TuneOptions& options);

/// Those that `set_up` can write, and that are small enough to hold settings.
std::vector<std::pair<SharedLayout, Bytes>> small_variables_of(const Module& module);

}  // namespace cukiln::detail
