#include "cukiln/kernels/multiply.hpp"

#include <fmt/core.h>

#include "kernels/shipped.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

constexpr int multiply_threads = 128;

/// Up to 64 limbs, where memory sets the pace, a lane takes at most 16, so that many warps fit.
/// Beyond that it takes up to 32, which wastes the fewest instructions.
int lanes_for(int limbs) {
  return limbs <= 16 ? 1 : limbs <= 32 ? 2 : limbs <= 128 ? 4 : 8;
}

/// As many as fit with no spill.
int resident_blocks_for(int limbs) {
  return limbs <= 64 ? 5 : 3;
}

}  // namespace

Multiplier::Multiplier(const Engine& engine, int bits) : limbs_(bits / 32) {
  if (bits < 64 || bits > 8192 || bits % 32 != 0) {
    detail::refuse_call(fmt::format("cannot multiply numbers of {} bits", bits),
                        "use a multiple of 32 from 64 to 8192, and fill the top bits with zeros");
  }
  const auto name = instance(
      "multiply", {limbs_, lanes_for(limbs_), multiply_threads, resident_blocks_for(limbs_)});
  kernel_ = detail::shipped_module(engine, "multiply.cu", {name}).kernel(name);
}

void Multiplier::operator()(const View<const std::uint32_t>& a, const View<const std::uint32_t>& b,
                            const View<std::uint32_t>& products, StreamRef stream) const {
  if (a.size() % limbs_ != 0 || b.size() != a.size() || products.size() != 2 * a.size()) {
    detail::refuse_call(
        fmt::format("the factors have {} and {} limbs, and the products {}", a.size(), b.size(),
                    products.size()),
        fmt::format("for n products, pass {0} n, {0} n and {1} n limbs", limbs_, 2 * limbs_));
  }
  if (detail::overlap(a, products) || detail::overlap(b, products))
    detail::refuse_call("the products overlap a factor", "give them memory of their own");
  const auto count = a.size() / limbs_;
  kernel_({.threads = count * lanes_for(limbs_), .block = multiply_threads, .stream = stream}, a, b,
          products, count);
}

}  // namespace cukiln::inline CUKILN_RELEASE
