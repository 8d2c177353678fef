#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

namespace cukiln::detail {

/// A floating-point format of 8 or 16 bits. It is all in this header, as the command uses it too.
struct NarrowFloat {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity = true;  ///< Otherwise only the largest code is no number.

  /// For a Layout's `format`.
  static std::optional<NarrowFloat> named(std::string_view format) {
    if (format == "f16") return NarrowFloat{5, 10};
    if (format == "bf16") return NarrowFloat{8, 7};
    if (format == "e5m2") return NarrowFloat{5, 2};
    if (format == "e4m3") return NarrowFloat{4, 3, false};
    return std::nullopt;
  }

  /// Rounds to nearest, ties to even. Too large a number gives infinity, or else NaN. A long double
  /// holds every 64-bit integer, so nothing is rounded twice.
  std::uint64_t encode(long double value) const {
    int bits = std::isnan(value) ? sign() - 1 : overflow();
    if (std::isfinite(value)) {
      // A carry out of the fraction raises the exponent by itself.
      const int exponent = std::max(std::ilogb(value), 1 - bias());
      const auto digits =
          static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
      bits = std::min(((exponent + bias() - 1) << fraction_bits) + digits, overflow());
    }
    return bits | (std::signbit(value) ? sign() : 0);
  }

  double decode(std::uint64_t bits) const {
    const auto magnitude = static_cast<int>(bits & (sign() - 1));
    const int exponent = std::max(magnitude >> fraction_bits, 1);
    const double value = magnitude < overflow()
                             ? std::ldexp(magnitude - ((exponent - 1) << fraction_bits),
                                          exponent - bias() - fraction_bits)
                         : magnitude == overflow() && has_infinity ? INFINITY
                                                                   : NAN;
    return (bits & sign()) != 0 ? -value : value;
  }

  /// Whether `bits`, which `encode` gave, stand for `value`.
  bool holds(long double value, std::uint64_t bits) const {
    const double stored = decode(bits);
    return std::isnan(stored) == std::isnan(value) && std::isinf(stored) == std::isinf(value);
  }

 private:
  int sign() const { return 1 << (exponent_bits + fraction_bits); }
  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  int overflow() const { return has_infinity ? (2 * bias() + 1) << fraction_bits : sign() - 1; }
};

}  // namespace cukiln::detail
