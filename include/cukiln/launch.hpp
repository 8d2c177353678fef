#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "cukiln/buffer.hpp"
#include "cukiln/stream.hpp"

namespace cukiln::inline CUKILN_RELEASE {

/// A size in up to three dimensions: `256`, `{16, 16}`. Any integer type will do, since a size
/// that is negative or too large is refused at the launch.
struct Dim3 {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;
  bool given = false;  ///< False for a field of `Launch` that was left out.

  constexpr Dim3() = default;
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  constexpr Dim3(X along_x, Y along_y = 1, Z along_z = 1)
      : x(static_cast<std::int64_t>(along_x)),
        y(static_cast<std::int64_t>(along_y)),
        z(static_cast<std::int64_t>(along_z)),
        given(true) {}
};

/// Memory that L2 is to keep for later kernels, in the part that `Engine::reserve_l2` sets aside.
struct L2Window {
  std::uintptr_t address = 0;
  std::size_t bytes = 0;
  float hit_ratio = 1;     ///< The share of it that is treated so.
  bool streaming = false;  ///< The opposite: it is the first to leave L2.
};

template <class T>
L2Window l2_window(const View<T>& memory, float hit_ratio = 1, bool streaming = false) {
  return {detail::MemoryAccess::address_of(memory), memory.size() * sizeof(T), hit_ratio,
          streaming};
}

/// The shape of a launch. Give either `threads` or `grid`; if it is empty, nothing runs.
struct Launch {
  /// At least this many threads: the grid is rounded up, so the kernel checks its index.
  Dim3 threads{};
  Dim3 grid{};
  /// Default: what the kernel's launch bounds state, or else a power of two of whole warps. A
  /// kernel that may be written for one size needs it given.
  Dim3 block{};
  /// Dynamic shared memory per block, up to the device's limit with no opt-in.
  std::size_t shared_bytes = 0;
  StreamRef stream{};
  /// All blocks are resident at once, so they can synchronize with each other.
  bool cooperative = false;
  /// Blocks per cluster (sm_90 and later).
  Dim3 cluster{};
  /// It may start before the kernel ahead of it in the stream has ended (sm_90 and later). It calls
  /// `cudaGridDependencySynchronize` before it uses that kernel's results.
  bool dependent = false;
  /// As in CUDA, 0 is the lowest, and negative ones go first. Default: the stream's.
  std::optional<int> priority{};
  /// How much of a multiprocessor's L1 should be shared memory. Default: the driver's choice.
  std::optional<std::size_t> carveout_bytes{};
  L2Window l2_window{};
};

/// A launch over this many elements, with the block size chosen for the kernel.
template <std::integral X, std::integral Y = int, std::integral Z = int>
Launch threads(X x, Y y = 1, Z z = 1) {
  return {.threads = {x, y, z}};
}

}  // namespace cukiln::inline CUKILN_RELEASE
