#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "cukiln/buffer.hpp"

namespace cukiln::inline CUKILN_RELEASE {

/// A number for each dimension of a tensor, from the contiguous one on: `{columns, rows}`.
struct Extents {
  std::vector<std::int64_t> values{};

  template <std::integral... Numbers>
  Extents(Numbers... numbers) : values{static_cast<std::int64_t>(numbers)...} {}
};

/// Each has the value of its bytes.
enum class Swizzle { none = 0, bytes_32 = 32, bytes_64 = 64, bytes_128 = 128 };
enum class Interleave { none = 0, bytes_16 = 16, bytes_32 = 32 };

/// All sizes are in elements.
struct TensorMapOptions {
  Extents sizes{};
  /// From the second dimension on. Default: those of a tensor without gaps.
  Extents strides{};
  Extents box{};    ///< What one copy covers.
  Extents steps{};  ///< A copy takes every so many elements of its box. Default: 1.
  Swizzle swizzle{};
  Interleave interleave{};
  int l2_promotion_bytes = 0;  ///< How much L2 fetches at once: 64, 128 or 256.
  bool nan_fill = false;       ///< What lies outside the tensor reads as NaN, and not as 0.
  bool tf32 = false;           ///< Floats are rounded to TF32 as they are loaded.
  bool read_only = false;      ///< Kernels only load by it. A const view implies that.
};

using TensorMapBytes = std::array<std::byte, 128>;

}  // namespace cukiln::inline CUKILN_RELEASE

namespace cukiln::detail {

struct TensorMapState {
  alignas(128) TensorMapBytes bytes{};
  Memory memory{};
  const HostType* element = nullptr;
  std::vector<std::shared_ptr<void>> kept{};
};

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

/// A descriptor for tiled copies by TMA. A kernel takes one as a
/// `const __grid_constant__ CUtensorMap`. Copies are the same map, and keep its buffer alive.
class CUKILN_API TensorMap {
 public:
  TensorMap() = default;

  /// For a struct or a variable that holds a map: `map.as<CUtensorMap>()`. Like a raw pointer, the
  /// result keeps nothing alive.
  template <class T = TensorMapBytes>
  T as() const {
    return std::bit_cast<T>(exposed_bytes());
  }

 private:
  friend class Argument;
  friend class Engine;
  const TensorMapBytes& exposed_bytes() const;

  std::shared_ptr<const detail::TensorMapState> state_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
