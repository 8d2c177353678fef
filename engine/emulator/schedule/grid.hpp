#pragma once

#include <chrono>
#include <memory>
#include <string_view>

#include "emulator/decode/program.hpp"
#include "emulator/machine.hpp"
#include "emulator/memory/races.hpp"

namespace cukiln::detail::emulator {

/// One launch.
struct Grid {
  Machine& machine;
  const Program& program;
  const KernelCode& kernel;
  std::string_view name;
  Shape shape;
  std::vector<std::byte> parameters;
  int resident_blocks;
  std::chrono::milliseconds time_limit;  ///< 0 for none.
  std::uint64_t workspace = 0;           ///< Where a cooperative grid synchronizes.
  std::unique_ptr<Tickets> tickets{};    ///< Set to look for races.
};

inline Extent position_in(const Extent& extent, std::uint64_t index) {
  return {static_cast<std::uint32_t>(index % extent[0]),
          static_cast<std::uint32_t>(index / extent[0] % extent[1]),
          static_cast<std::uint32_t>(index / extent[0] / extent[1])};
}

/// Runs every block, on as many host threads as help. Throws the fault of the earliest block.
void run_grid(Grid& grid);

}  // namespace cukiln::detail::emulator
