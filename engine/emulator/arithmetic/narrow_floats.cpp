// Conversions to and from pairs of floats of 8 bits or fewer.
#include "emulator/arithmetic/lanewise.hpp"

namespace cukiln::detail::emulator {
namespace {

/// A float of 4 bits takes half a byte, and one of 6 or 8 a whole one.
template <FloatFormat format>
using NarrowPair = std::conditional_t<(format.sign_bit() > 8), U16, U8>;

template <FloatFormat format>
void add_narrow_pairs(const Rows& row) {
  using Pair = NarrowPair<format>;
  static constexpr int shift = width<Pair> / 2;
  static constexpr auto pack = [](Mode mode, double high, double low) {
    return Pair(encode_float(format, mode, high) << shift | encode_float(format, mode, low));
  };
  row("cvt.rn.satfinite{,.relu}.$.f32",
      [](Mode m, float high, float low) { return pack(m, high, low); });
  row("cvt.rn.satfinite{,.relu}.$.f16x2",
      [](Mode m, Packed<F16> a) { return pack(m, a.high.value(), a.low.value()); });
  row("cvt.rn{,.relu}.f16x2.$", [](Mode m, Pair a) {
    return Packed<F16>{F16::of(m, decode_float(format, a)),
                       F16::of(m, decode_float(format, a >> shift))};
  });
}

/// The exponent's field of a float, alone. 255 is the NaN.
U16 to_scale(Mode mode, double value) {
  if (std::isnan(value)) return 255;
  const U32 bits = to_bits(static_cast<float>(std::abs(value)));
  constexpr U32 least = 1 << 22;  // 2^-127, for which 0 stands.
  const bool rounds_up = mode.rounding == Rounding::up && bits > least && bits % (1 << 23) != 0;
  return std::min((bits >> 23) + (rounds_up ? 1 : 0), mode.satfinite ? 254U : 255U);
}

BF16 from_scale(U8 scale) {
  return BF16::of({}, scale == 255 ? std::nan("") : std::ldexp(1.0, scale - 127));
}

}  // namespace

void add_narrow_float_forms(FormTable& table) {
  add_narrow_pairs<e4m3_format>(Rows(table, "e4m3x2"));
  add_narrow_pairs<e5m2_format>(Rows(table, "e5m2x2"));
  add_narrow_pairs<e2m3_format>(Rows(table, "e2m3x2").of_sm_100());
  add_narrow_pairs<e3m2_format>(Rows(table, "e3m2x2").of_sm_100());
  add_narrow_pairs<e2m1_format>(Rows(table, "e2m1x2").of_sm_100());

  const auto row = Rows(table, "{.rz,.rp}{,.satfinite}.ue8m0x2").of_sm_100();
  row("cvt$.f32",
      [](Mode m, float high, float low) { return U16(to_scale(m, high) << 8 | to_scale(m, low)); });
  row("cvt$.bf16x2", [](Mode m, Packed<BF16> a) {
    return U16(to_scale(m, a.high.value()) << 8 | to_scale(m, a.low.value()));
  });
  row("cvt.rn.bf16x2.ue8m0x2", [](U16 a) {
    return Packed<BF16>{from_scale(a), from_scale(a >> 8)};
  });
}

}  // namespace cukiln::detail::emulator
