#pragma once

#include <array>
#include <cstdint>

#include "device/device.hpp"

/// The block of a launch that gives none. Inline, as most launches pass through it.
namespace cukiln::detail {

using Sizes = std::array<std::int64_t, 3>;

inline constexpr std::int64_t warp_size = 32;

struct BlockChoice {
  Sizes block{};
  /// If not null, there is no block: the kernel may be written for one size, for this reason.
  const char* doubt = nullptr;
};

namespace default_block {

inline std::int64_t power_of_two_above(std::int64_t count) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(count)));
}

/// Whether the kernel has to fit into one block along a dimension.
inline bool ignores_blocks(BlockUse use, std::size_t dimension) {
  return use.has(BlockUse::thread_x, dimension) && !use.has(BlockUse::block_x, dimension);
}

/// Whether it takes a block's index for its own.
inline bool ignores_threads(BlockUse use, std::size_t dimension) {
  return use.has(BlockUse::block_x, dimension) && !use.has(BlockUse::thread_x, dimension) &&
         !use.has(BlockUse::block_size_x, dimension);
}

/// Whether spare threads would only do harm: each would run past the data, or repeat the work.
inline bool needs_no_spare_threads(BlockUse use) {
  return use.has(BlockUse::analyzed) && !use.has(BlockUse::index_check) &&
         !use.has(BlockUse::warp_operation) &&
         (!use.has(BlockUse::block_size_x) || use.has(BlockUse::thread_x));
}

/// `work` is null for a launch that gives a grid.
inline const char* doubt_about(BlockUse use, bool has_shared, const Sizes* work) {
  if (!use.has(BlockUse::analyzed)) return has_shared ? "it has shared memory" : nullptr;
  if (has_shared && use.has(BlockUse::barrier)) return "it has shared memory and a barrier";
  if (use.has(BlockUse::counted_barrier)) return "it has a barrier for a fixed number of threads";
  for (std::size_t i = 0; i < 3; ++i) {
    if (use.has(BlockUse::scaled_block_x, i) && !use.has(BlockUse::block_size_x, i) &&
        (work == nullptr || (*work)[i] > 1))
      return "it computes an index from blockIdx and threadIdx, without blockDim";
  }
  if (use.has(BlockUse::block_size_x)) return nullptr;
  if (work == nullptr && use.has(BlockUse::thread_x) && !use.has(BlockUse::index_check))
    return "it takes threadIdx as it is, and never reads blockDim";
  const bool is_one_block = work != nullptr && ignores_blocks(use, 0) &&
                            std::has_single_bit(static_cast<std::uint64_t>((*work)[0]));
  return use.has(BlockUse::constant_stride) && !is_one_block
             ? "it steps from threadIdx by a constant, and never reads blockDim"
             : nullptr;
}

/// Shares out a power of two, the rows first.
inline Sizes spread(std::int64_t threads, const Sizes& work, BlockUse use,
                    const DeviceInfo& device) {
  Sizes most{};
  for (std::size_t i = 0; i < 3; ++i) {
    most[i] = ignores_threads(use, i)
                  ? 1
                  : power_of_two_above(std::min({work[i], threads, device.max_block[i]}));
  }
  // A warp keeps to one row if its threads work together.
  const bool has_warp_rows = use.has(BlockUse::warp_operation) || !use.has(BlockUse::analyzed);
  Sizes block{has_warp_rows ? warp_size : std::min(most[0], warp_size), 1, 1};
  if (ignores_blocks(use, 0)) block[0] = std::max(block[0], most[0]);
  block[0] = std::min(block[0], threads);
  block[1] = std::min(most[1], threads / block[0]);
  block[2] = std::min(most[2], threads / (block[0] * block[1]));
  if (ignores_threads(use, 0)) return {1, block[1], block[2]};
  const auto rows = block[1] * block[2];
  block[0] =
      std::max({block[0], std::min(most[0], threads / rows), std::min(threads, warp_size) / rows});
  return block;
}

}  // namespace default_block

/// `work` is the launch's threads, or null if it gives a grid.
inline BlockChoice choose_block(const Sizes* work, std::uint32_t dynamic_shared_bytes,
                                const FunctionLimits& limits, BlockAdvice advice,
                                const DeviceInfo& device) {
  using namespace default_block;
  const auto use = limits.block_use;
  const bool is_analyzed = use.has(BlockUse::analyzed);
  const bool has_shared =
      (is_analyzed ? use.has(BlockUse::static_shared) : limits.shared_bytes > 0) ||
      (dynamic_shared_bytes > 0 && (!is_analyzed || use.has(BlockUse::dynamic_shared)));
  const bool is_flat = work == nullptr || ((*work)[1] == 1 && (*work)[2] == 1);
  const auto* doubt = doubt_about(use, has_shared, work);
  const bool is_exact = work != nullptr && doubt == nullptr && needs_no_spare_threads(use);
  if (const std::int64_t bounds = limits.launch_bounds; bounds > 0 && is_flat) {
    // The bounds tell how many threads, but not in how many rows.
    if (doubt == nullptr || !use.has(BlockUse::thread_x, 1))
      return {{is_exact ? std::min(bounds, (*work)[0]) : bounds, 1, 1}};
  }
  if (doubt != nullptr) return {.doubt = doubt};

  // Shared memory without a barrier is each warp's own, and there is room for one at least.
  std::int64_t threads = std::bit_floor(advice.threads);
  if (has_shared) threads = std::min(threads, warp_size);
  if (work == nullptr) return {{threads, 1, 1}};

  constexpr std::int64_t plenty = 1 << 20;  // Keeps the product from overflowing.
  const auto total = std::min((*work)[0], is_flat ? plenty * plenty : plenty) *
                     std::min((*work)[1], plenty) * std::min((*work)[2], plenty);
  if (ignores_blocks(use, 0) && total > threads) {
    if (has_shared) return {.doubt = "it has shared memory, and never reads blockIdx"};
    if (total <= limits.max_threads) threads = std::bit_floor<unsigned>(limits.max_threads);
    if (total > threads && total <= limits.max_threads && (*work)[2] == 1) return {*work};
  } else if (!ignores_blocks(use, 0)) {
    // Work that cannot fill the device is better spread over more, smaller blocks.
    while (threads >= 256 && total < threads * advice.blocks) threads /= 2;
  }
  auto block = spread(threads, *work, use, device);
  for (std::size_t i = 0; is_exact && i < 3; ++i) block[i] = std::min(block[i], (*work)[i]);
  return {block};
}

}  // namespace cukiln::detail
