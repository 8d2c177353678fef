#pragma once

#include <cstddef>
#include <cstdio>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/npy.hpp"
#include "cukiln/cache.hpp"
#include "cukiln/device.hpp"
#include "cukiln/diagnostic.hpp"
#include "cukiln/doctor.hpp"
#include "cukiln/image.hpp"
#include "cukiln/signature.hpp"
#include "cukiln/tune.hpp"

namespace cukiln::cli {

/// Everything that a command has to say, gathered so that it can come out as text or as JSON.
struct Report {
  struct Compiled {
    std::string target;
    std::vector<Signature> kernels;
    CacheUse cache;
  };
  struct Cache {
    CacheInfo info;
    bool removed;
  };

  bool json = false;
  bool verbose = false;
  TextOptions text;
  std::vector<Diagnostic> diagnostics;
  std::vector<MachineReport::Fact> facts;
  std::optional<DeviceInfo> device;
  std::optional<Compiled> compiled;
  std::optional<Cache> cache;
  std::optional<CacheCounts> warmed;
  std::optional<std::vector<CacheMiss>> misses;
  std::optional<Tuning> tuning;
  std::optional<std::string>
      emitted;  ///< PTX for standard output, in place of the list of kernels.
  /// By argument position. As text, an array may hold only the first elements of its shape.
  std::optional<std::map<std::size_t, Array>> buffers;
};

/// How many elements of a buffer the text shows.
inline constexpr std::size_t elements_shown = 64;

/// As text, diagnostics go to standard error.
void print(const Report& report, std::FILE* out);

/// "axpy<float>(float, float const*, float*, int)".
std::string declaration_of(const Signature& signature);

}  // namespace cukiln::cli
