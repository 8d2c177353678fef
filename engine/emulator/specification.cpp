#include "emulator/specification.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"
#include "emulator/code.hpp"
#include "platform/pages.hpp"

namespace cukiln::detail::emulator {
namespace {

// Older GPUs run a warp in lockstep, which the emulator does not model.
constexpr auto specifications = std::to_array<Specification>({
    {70, 80, 2048, 32, 96, 6},
    {75, 40, 1024, 16, 64, 4},
    {80, 108, 2048, 32, 164, 40},
    {86, 84, 1536, 16, 100, 6},
    {87, 16, 1536, 16, 164, 4},
    {89, 142, 1536, 24, 100, 96},
    {90, 132, 2048, 32, 228, 50},
    {100, 148, 2048, 32, 228, 126},
    {103, 148, 2048, 32, 228, 126},
    {110, 20, 1536, 24, 228, 32},
    {120, 170, 1536, 24, 100, 96},
    {121, 48, 1536, 24, 100, 24},
});

constexpr int registers_per_multiprocessor = 65'536;
constexpr int largest_block = 1024;

/// Registers are given out 8 a thread, from four equal banks.
int warps_with_registers(int registers) {
  const auto per_warp = static_cast<int>(round_up(std::max(registers, 1), 8)) * warp_size;
  return registers_per_multiprocessor / 4 / per_warp * 4;
}

}  // namespace

const Specification& specification_of(std::string_view name) {
  std::vector<std::string> known;
  for (const auto& specification : specifications) {
    known.push_back(to_string(Architecture{specification.architecture}));
    if (known.back() == name) return specification;
  }
  fail(code::invalid_option, fmt::format("the emulator has no architecture '{}'", name),
       "choose one of " + join(known));
}

DeviceInfo describe(const Specification& specification) {
  return {.name = "cukiln emulator",
          .architecture = to_string(Architecture{specification.architecture}),
          .memory_bytes = physical_memory_bytes(),
          .l2_bytes = static_cast<std::size_t>(specification.l2_mib) << 20,
          .multiprocessors = specification.multiprocessors,
          .max_threads_per_block = largest_block,
          .max_threads_per_multiprocessor = specification.threads_per_multiprocessor,
          .max_registers_per_block = registers_per_multiprocessor,
          .max_shared_bytes_per_block = specification.shared_kib_per_multiprocessor * 1024 -
                                        specification.reserved_shared_bytes(),
          .shared_bytes_per_multiprocessor =
              specification.shared_kib_per_multiprocessor * std::size_t{1024},
          .max_block = {largest_block, largest_block, 64},
          .max_grid = {2'147'483'647, 65'535, 65'535},
          .cooperative_launch = true,
          .cluster_launch = specification.architecture >= 90,
          .emulated = true};
}

// Those of an H100, for the size of this L2.
AttributeLimits attribute_limits_of(const Specification& specification) {
  if (specification.architecture < 80) return {.highest_priority = -5};
  return {-5, std::size_t{128} << 20,
          (static_cast<std::size_t>(specification.l2_mib) << 20) / 8 * 5};
}

int most_threads(int registers) {
  return std::min(warps_with_registers(registers) * warp_size, largest_block);
}

int resident_blocks(const Specification& specification, const FunctionLimits& limits, int threads,
                    std::size_t dynamic_shared_bytes) {
  const int warps = (threads + warp_size - 1) / warp_size;
  const auto shared =
      round_up(limits.shared_bytes + dynamic_shared_bytes + specification.reserved_shared_bytes(),
               specification.architecture >= 80 ? 128 : 256);
  const auto by_shared =
      specification.shared_kib_per_multiprocessor * 1024 / std::max<std::uint64_t>(shared, 1);
  return specification.multiprocessors *
         std::min({specification.blocks_per_multiprocessor,
                   specification.threads_per_multiprocessor / warp_size / warps,
                   warps_with_registers(limits.registers) / warps, static_cast<int>(by_shared)});
}

BlockAdvice best_block(const Specification& specification, const FunctionLimits& limits,
                       std::size_t dynamic_shared_bytes) {
  BlockAdvice best{1, 0};
  for (auto size = static_cast<int>(round_up(limits.max_threads, warp_size)); size > 0;
       size -= warp_size) {
    const int threads = std::min(size, limits.max_threads);
    const int blocks = resident_blocks(specification, limits, threads, dynamic_shared_bytes);
    if (threads * blocks > best.threads * best.blocks)
      best = {static_cast<std::uint16_t>(threads), static_cast<std::uint16_t>(blocks)};
  }
  return best;
}

}  // namespace cukiln::detail::emulator
