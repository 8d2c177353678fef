#pragma once

#include <string>

#include "cukiln/tune.hpp"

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

}  // namespace cukiln::detail
