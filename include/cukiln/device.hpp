#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cukiln/export.h"

namespace cukiln::inline CUKILN_RELEASE {

struct DeviceInfo {
  int index = 0;
  std::string name{};
  std::string architecture{};  ///< "sm_90".
  std::size_t memory_bytes = 0;
  std::size_t l2_bytes = 0;
  int multiprocessors = 0;
  int max_threads_per_block = 0;
  int max_threads_per_multiprocessor = 0;
  int max_registers_per_block = 0;
  std::size_t max_shared_bytes_per_block = 0;  ///< Static plus dynamic.
  std::size_t shared_bytes_per_multiprocessor = 0;
  std::array<std::int64_t, 3> max_block{};
  std::array<std::int64_t, 3> max_grid{};
  bool cooperative_launch = false;
  bool cluster_launch = false;
  bool emulated = false;
};

/// What a device sets aside for kernels. Each is raised to at least this, for all who use the
/// device. Raise the last two before any kernel that calls `malloc` or `printf` is loaded.
struct DeviceLimits {
  std::size_t stack_bytes = 0;   ///< Per thread, for recursion. CUDA gives 1 KiB.
  std::size_t heap_bytes = 0;    ///< For `malloc`. CUDA gives 8 MiB.
  std::size_t printf_bytes = 0;  ///< What kernels can print between two waits.
};

/// The GPUs that this process can see. Throws, with the reason, if there is none.
CUKILN_API std::vector<DeviceInfo> devices();

}  // namespace cukiln::inline CUKILN_RELEASE

namespace cukiln::detail {

class Device;

/// Tells whose an object is. Only compared and printed, so it may outlive the device.
struct DeviceTag {
  const void* identity = nullptr;  ///< Null for a raw handle, whose owner is unknown.
  int index = 0;                   ///< For an emulator, its architecture negated.
  bool moves = false;  ///< Then `identity` is that of a variable which reloads move, and is alive.
};

}  // namespace cukiln::detail
