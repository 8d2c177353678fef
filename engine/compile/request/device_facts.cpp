#include "compile/request/device_facts.hpp"

namespace cukiln::detail {

DeviceFacts facts_of(const DeviceInfo& device) {
  using std::to_string;
  return {
      {"CUKILN_MULTIPROCESSORS", to_string(device.multiprocessors)},
      {"CUKILN_L2_BYTES", to_string(device.l2_bytes)},
      {"CUKILN_MAX_SHARED_BYTES_PER_BLOCK", to_string(device.max_shared_bytes_per_block)},
      {"CUKILN_SHARED_BYTES_PER_MULTIPROCESSOR", to_string(device.shared_bytes_per_multiprocessor)},
      {"CUKILN_MAX_THREADS_PER_BLOCK", to_string(device.max_threads_per_block)},
      {"CUKILN_MAX_THREADS_PER_MULTIPROCESSOR", to_string(device.max_threads_per_multiprocessor)},
      {"CUKILN_MAX_REGISTERS_PER_BLOCK", to_string(device.max_registers_per_block)},
  };
}

bool is_device_fact(std::string_view macro) {
  return facts_of({}).contains(std::string(macro));
}

}  // namespace cukiln::detail
