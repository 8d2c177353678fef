#pragma once

#include <cstdint>

namespace cukiln::detail {

/// Whether this process can read the byte at an address. It cannot read a GPU's.
bool is_host_memory(std::uint64_t address);

}  // namespace cukiln::detail
