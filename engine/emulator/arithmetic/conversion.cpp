#include "emulator/arithmetic/lanewise.hpp"

#include <utility>

namespace cukiln::detail::emulator {
namespace {

template <class T>
constexpr FloatFormat format_of = std::is_same_v<T, F16>     ? f16_format
                                  : std::is_same_v<T, BF16>  ? bf16_format
                                  : std::is_same_v<T, float> ? f32_format
                                                             : f64_format;

/// In a conversion, .ftz applies to f32 alone.
template <class T>
double source_value(Mode mode, T value) {
  mode.ftz = mode.ftz && std::is_same_v<T, float>;
  return operand(mode, value);
}

template <class To>
To to_float(Mode mode, double value) {
  if constexpr (std::is_class_v<To>) {
    mode.ftz = false;
  } else if constexpr (std::is_same_v<To, float>) {
    if (mode.ftz && underflows(f32_format, mode, value)) value = std::copysign(0.0, value);
    if (mode.rounding != Rounding::nearest)
      value = from_bits<float>(encode_float(f32_format, mode, value));
  }
  return result<To>(mode, value);
}

/// PTX leaves a NaN's bits open. On a GPU they survive a conversion that is a mere move, and one
/// from or to f64.
template <class To, class From>
To float_to_float(Mode mode, From source) {
  if constexpr (std::is_same_v<To, F16>) mode.ftz = false;  // A GPU ignores it here.
  const double value = source_value(mode, source);
  if (!std::isnan(value) || mode.sat) [[likely]]
    return to_float<To>(mode, value);
  if constexpr ((sizeof(To) == 8) != (sizeof(From) == 8)) {
    const auto bits = mode.ftz && sizeof(From) == 4 ? f32_format.nan() : to_bits(source);
    return from_bits<To>(convert_nan(format_of<From>, format_of<To>, bits));
  } else if constexpr (std::is_floating_point_v<To> && !std::is_same_v<From, F16>) {
    if (!mode.ftz) return from_bits<To>(to_bits(source) << (width<To> - width<From>));
  }
  return to_float<To>(mode, value);
}

template <class T>
T to_whole_number(Mode mode, T source) {
  const double whole = round_to_integer(source_value(mode, source), mode.rounding);
  return result<T>(mode, with_payload(whole, whole));
}

/// A GPU has no instruction for .rna, and does it in integers, to NaNs too.
U32 round_away_to_tf32(Mode mode, float value) {
  constexpr U32 last_place = 1 << 13;
  const U32 bits = (to_bits(value) + (std::isfinite(value) ? last_place / 2 : 0)) & -last_place;
  return mode.satfinite && !std::isfinite(from_bits<float>(bits)) ? bits - last_place : bits;
}

template <class To, class From>
To integer_to_float(Mode mode, From value) {
  if constexpr (!std::is_class_v<To>) {
    if (mode.rounding == Rounding::nearest) return result<To>(mode, static_cast<To>(value));
  }
  const bool negative = std::cmp_less(value, 0);
  if (mode.sat) return to_float<To>(mode, static_cast<double>(value));
  return from_bits<To>(
      encode_float(format_of<To>, mode, negative, negative ? -to_bits(value) : to_bits(value), 0));
}

template <class To, class From>
To float_to_integer(Mode mode, From source) {
  using Limits = std::numeric_limits<To>;
  const double value = round_to_integer(source_value(mode, source), mode.rounding);
  if (std::isnan(value))
    return sizeof(To) == 8 || sizeof(From) == 8 ? To(U64{1} << (width<To> - 1)) : 0;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return value <= static_cast<double>(Limits::min()) ? Limits::min() : static_cast<To>(value);
}

template <class To, class From>
void add_conversion(FormTable& table) {
  constexpr bool has_f32 = std::is_same_v<To, float> || std::is_same_v<From, float>;
  constexpr bool has_bf16 = std::is_same_v<To, BF16> || std::is_same_v<From, BF16>;
  constexpr bool is_frequent =
      sizeof(To) >= 4 && sizeof(From) >= 4 && sizeof(To) + sizeof(From) < 16;
  const auto types = "." + type_name<To>() + "." + type_name<From>();
  const Rows row(table,
                 std::string(has_f32 ? "{,.ftz}" : "") + (has_bf16 ? "" : "{,.sat}") + types);
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    row.wide<is_frequent>("cvt" + types, [](From a) { return static_cast<To>(a); });
    if constexpr (!std::in_range<To>(std::numeric_limits<From>::min()) ||
                  !std::in_range<To>(std::numeric_limits<From>::max())) {
      row("cvt.sat" + types, [](From a) { return saturate<To, __int128_t>(a); });
    }
  } else if constexpr (std::is_integral_v<From>) {
    row.wide<is_frequent>("cvt{.rn,.rz,.rm,.rp}$",
                          [](Mode m, From a) { return integer_to_float<To>(m, a); });
  } else if constexpr (std::is_integral_v<To>) {
    row("cvt{.rni,.rzi,.rmi,.rpi}$", [](Mode m, From a) { return float_to_integer<To>(m, a); });
  } else {
    row(sizeof(To) < sizeof(From)               ? "cvt{.rn,.rz,.rm,.rp}$"
        : has_bf16 && !std::is_same_v<To, From> ? "cvt{,.rn,.rz,.rm,.rp}$"
                                                : "cvt$",
        [](Mode m, From a) { return float_to_float<To>(m, a); });
    if constexpr (std::is_same_v<To, From>) {
      row("cvt{.rni,.rzi,.rmi,.rpi}$", [](Mode m, From a) { return to_whole_number(m, a); });
    }
  }
}

template <class... Types>
struct AllConversions {
  template <class To>
  static void add_to(FormTable& table) {
    (add_conversion<To, Types>(table), ...);
  }
  static void add(FormTable& table) { (add_to<Types>(table), ...); }
};

template <class H>
void add_half_from_f32(FormTable& table) {
  const Rows row(table, type_name<H>());
  row("cvt{.rn,.rz}{.relu,.satfinite,.relu.satfinite}.$.f32",
      [](Mode m, float a) { return H::of(m, a); });
  row("cvt{.rn,.rz}{,.relu}{,.satfinite}.$x2.f32", [](Mode m, float high, float low) {
    return Packed<H>{H::of(m, low), H::of(m, high)};
  });
}

/// Two saturated integers in the low bits, under what `rest` holds.
template <int bits, bool is_signed>
U32 pack_saturated(S32 high, S32 low, U32 rest) {
  constexpr S32 mask = (1 << bits) - 1;
  constexpr S32 least = is_signed ? -(1 << (bits - 1)) : 0;
  const auto cut = [](S32 value) {
    return U64(std::clamp(value, S32{least}, least + mask) & mask);
  };
  return U32((U64{rest} << bits | cut(high)) << bits | cut(low));
}

template <int bits>
void add_packs(FormTable& table) {
  const Rows row(table, std::to_string(bits));
  row("cvt.pack.sat.u$.s32.b32",
      [](S32 a, S32 b, U32 c) { return pack_saturated<bits, false>(a, b, c); });
  row("cvt.pack.sat.s$.s32.b32",
      [](S32 a, S32 b, U32 c) { return pack_saturated<bits, true>(a, b, c); });
}

}  // namespace

void add_conversion_forms(FormTable& table) {
  AllConversions<U8, S8, U16, S16, U32, S32, U64, S64, F16, BF16, float, double>::add(table);
  add_half_from_f32<F16>(table);
  add_half_from_f32<BF16>(table);
  add_packs<2>(table);
  add_packs<4>(table);
  add_packs<8>(table);

  const Rows row(table);
  row("cvt.pack.sat.u16.s32", [](S32 a, S32 b) { return pack_saturated<16, false>(a, b, 0); });
  row("cvt.pack.sat.s16.s32", [](S32 a, S32 b) { return pack_saturated<16, true>(a, b, 0); });
  row("cvt.rna{,.satfinite}.tf32.f32", [](Mode m, float a) { return round_away_to_tf32(m, a); });
  row("cvt{.rn,.rz,.rn.relu,.rz.relu}.tf32.f32",
      [](Mode m, float a) { return U32(encode_float(tf32_format, m, a) << 13); });
}

}  // namespace cukiln::detail::emulator
