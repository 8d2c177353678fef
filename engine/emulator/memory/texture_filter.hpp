#pragma once

#include <cukiln/signature.hpp>
#include <span>

#include "emulator/arithmetic/values.hpp"

/// The arithmetic of the texture unit, as measured on an H100 and an H200.
namespace cukiln::detail::emulator {

inline constexpr S64 whole_weight = 256;

/// One channel of a texel that takes part in the filter.
struct Tap {
  U32 bits;
  S64 weight;  ///< It may have been rounded to 0.
  int pass;    ///< The unit filters one plane of one level at a time.
};

inline bool is_signed_type(Type element) {
  return element.kind == TypeKind::signed_integer;
}

/// As a float. It keeps the payload of a NaN.
U32 widened(U16 half);
/// As a float, where all of so many bits stand for 1.
U32 normalized(S64 value, int bits);

/// The taps are in the order of their passes. The sum is rounded to `format`, away from 0 on a tie.
U32 filter_floats(FloatFormat format, std::span<const Tap> taps);
/// The result has 16 bits, whatever the elements have.
U32 filter_integers(Type element, std::span<const Tap> taps);

}  // namespace cukiln::detail::emulator
