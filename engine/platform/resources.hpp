#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "cukiln/diagnostic.hpp"

namespace cukiln::detail {

struct Resources {
  std::uint64_t cores = 0;
  std::uint64_t memory_bytes = 0;
};

/// The processors that this thread may run on.
unsigned usable_cores();

/// What is left of `cores` and of the free memory under the limits of the process's control groups.
/// /proc and /sys are looked for under `root`.
Resources usable_resources(unsigned cores, const std::string& root = "");

/// The error for a limit of `ulimit` that keeps this process from opening files, or from loading a
/// library of so many bytes. Nothing if there is room.
std::optional<Diagnostic> reached_limit(std::size_t library_bytes);

/// 0 if it cannot be told.
std::size_t resident_bytes_of(int pid);

}  // namespace cukiln::detail
