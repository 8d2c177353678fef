#pragma once

#include <cstdint>

#include "cukiln/engine.hpp"

namespace cukiln::inline CUKILN_RELEASE {

/// Multiplies many wide unsigned integers. Making one compiles a kernel for its width.
class CUKILN_API Multiplier {
 public:
  /// `bits` is a multiple of 32, from 64 to 8,192.
  Multiplier(const Engine& engine, int bits);

  /// Queues the full product of each number in `a` with that in `b`. A number is bits / 32 limbs,
  /// the lowest first, and a product is twice as many.
  void operator()(const View<const std::uint32_t>& a, const View<const std::uint32_t>& b,
                  const View<std::uint32_t>& products, StreamRef stream = {}) const;

 private:
  int limbs_;
  Kernel kernel_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
