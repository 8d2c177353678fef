#pragma once

#include <string_view>

#include "device/device.hpp"

/// The limits of each architecture, and how many blocks they let run at once.
namespace cukiln::detail::emulator {

struct Specification {
  int architecture;
  int multiprocessors;  ///< Of a large GPU of the architecture.
  int threads_per_multiprocessor;
  int blocks_per_multiprocessor;
  int shared_kib_per_multiprocessor;
  int l2_mib;

  /// What the driver keeps of each block's shared memory.
  std::size_t reserved_shared_bytes() const { return architecture >= 80 ? 1024 : 0; }
};

/// `name` is "sm_80". Throws `invalid-option` for one that is not emulated.
const Specification& specification_of(std::string_view name);
DeviceInfo describe(const Specification& specification);
AttributeLimits attribute_limits_of(const Specification& specification);

/// The largest block that a multiprocessor has registers for.
int most_threads(int registers);
/// How many such blocks the whole device holds at once.
int resident_blocks(const Specification& specification, const FunctionLimits& limits, int threads,
                    std::size_t dynamic_shared_bytes);
BlockAdvice best_block(const Specification& specification, const FunctionLimits& limits,
                       std::size_t dynamic_shared_bytes);

}  // namespace cukiln::detail::emulator
