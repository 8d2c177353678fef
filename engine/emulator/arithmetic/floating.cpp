#include <functional>

#include "emulator/arithmetic/lanewise.hpp"

namespace cukiln::detail::emulator {
namespace {

/// `operation` takes floats and doubles alike.
template <class Operation, class... Operands>
[[gnu::always_inline]] inline float compute(Mode mode, Operation operation, float first,
                                            Operands... others) {
  const float value = operation(operand(mode, first), operand(mode, others)...);
  if (mode.ftz && std::abs(value) == std::numeric_limits<float>::min() &&
      underflows(f32_format, mode,
                 operation(double{operand(mode, first)}, double{operand(mode, others)}...)))
      [[unlikely]] {
    return result<float>(mode, 0 * value);
  }
  return result<float>(mode, value);
}

/// The operands are in the order in which a GPU looks among them for a NaN to pass on.
template <class Operation, class... Operands>
[[gnu::always_inline]] inline double compute(Mode, Operation operation, double first,
                                             Operands... others) {
  return with_payload(operation(first, others...), first, others...);
}

constexpr auto subtracted_from = [](auto b, auto a) { return a - b; };
constexpr auto fused = [](auto b, auto c, auto a) { return std::fma(a, b, c); };
constexpr auto reciprocal = [](auto a) { return 1 / a; };
constexpr auto square_root = [](auto a) { return std::sqrt(a); };
constexpr auto magnitude_of = [](auto a) { return std::abs(a); };

template <bool greatest, class T>
T float_extreme(Mode mode, T a, T b) {
  const T chosen = result<T>(mode, extreme(mode, greatest, operand(mode, a), operand(mode, b)));
  if constexpr (std::is_same_v<T, double>) return with_payload(chosen, b);
  return chosen;
}

template <class T>
void add_exact(FormTable& table) {
  constexpr bool single = std::is_same_v<T, float>;
  // Only the operations that can saturate use `full`.
  const Rows full(table, single ? "{,.ftz}{,.sat}.f32" : ".f64");
  const Rows row(table, single ? "{,.ftz}.f32" : ".f64");
  full.rounded("add{,.rn,.rz,.rm,.rp}$",
               [](Mode m, T a, T b) { return compute(m, std::plus(), b, a); });
  full.rounded("sub{,.rn,.rz,.rm,.rp}$",
               [](Mode m, T a, T b) { return compute(m, subtracted_from, b, a); });
  full.rounded("mul{,.rn,.rz,.rm,.rp}$",
               [](Mode m, T a, T b) { return compute(m, std::multiplies(), b, a); });
  for (const auto* pattern : {"fma{.rn,.rz,.rm,.rp}$", "mad{.rn,.rz,.rm,.rp}$"})
    full.rounded(pattern, [](Mode m, T a, T b, T c) { return compute(m, fused, b, c, a); });
  row.rounded("div{.rn,.rz,.rm,.rp}$",
              [](Mode m, T a, T b) { return compute(m, std::divides(), a, b); });
  row.rounded("rcp{.rn,.rz,.rm,.rp}$", [](Mode m, T a) { return compute(m, reciprocal, a); });
  row.rounded("sqrt{.rn,.rz,.rm,.rp}$", [](Mode m, T a) { return compute(m, square_root, a); });
  row.wide("neg$", [](Mode m, T a) { return compute(m, std::negate(), a); });
  row.wide("abs$", [](Mode m, T a) { return compute(m, magnitude_of, a); });

  const Rows limit(table, single ? "{,.ftz}{,.NaN}{,.xorsign.abs}.f32" : ".f64");
  limit.wide<single>("min$", [](Mode m, T a, T b) { return float_extreme<false>(m, a, b); });
  limit.wide<single>("max$", [](Mode m, T a, T b) { return float_extreme<true>(m, a, b); });

  const Rows plain(table, type_name<T>());
  plain("copysign.$", [](T sign, T magnitude) { return std::copysign(magnitude, sign); });
  plain("testp.finite.$", [](T a) { return std::isfinite(a); });
  plain("testp.infinite.$", [](T a) { return std::isinf(a); });
  plain("testp.number.$", [](T a) { return !std::isnan(a); });
  plain("testp.notanumber.$", [](T a) { return std::isnan(a); });
  plain("testp.normal.$", [](T a) { return std::isnormal(a) || a == 0; });
  plain("testp.subnormal.$", [](T a) { return std::fpclassify(a) == FP_SUBNORMAL; });
}

/// The .approx.ftz forms for f64 read and write only the upper half of the register.
double upper_half(double value) {
  const bool subnormal = std::abs(value) < std::numeric_limits<double>::min();
  return from_bits<double>(to_bits(value) & (subnormal ? f64_format.sign_bit() : ~U64{0} << 32));
}

/// Computed in doubles, so closer to the truth than a GPU, and within its documented error of it.
void add_approximate(FormTable& table) {
  const Rows row(table, "approx{,.ftz}.f32");
  row.wide("rcp.$", [](Mode m, float a) { return result<float>(m, 1 / operand(m, a)); });
  row.wide("sqrt.$", [](Mode m, float a) { return result<float>(m, std::sqrt(operand(m, a))); });
  row.wide("rsqrt.$",
           [](Mode m, float a) { return result<float>(m, 1 / std::sqrt(double{operand(m, a)})); });
  row("sin.$", [](Mode m, float a) { return result<float>(m, std::sin(double{operand(m, a)})); });
  row("cos.$", [](Mode m, float a) { return result<float>(m, std::cos(double{operand(m, a)})); });
  row("lg2.$", [](Mode m, float a) { return result<float>(m, std::log2(double{operand(m, a)})); });
  row("ex2.$", [](Mode m, float a) { return result<float>(m, std::exp2(double{operand(m, a)})); });
  row("tanh.approx.f32", [](Mode m, float a) { return result<float>(m, std::tanh(double{a})); });
  row("div.full{,.ftz}.f32",
      [](Mode m, float a, float b) { return result<float>(m, operand(m, a) / operand(m, b)); });
  row("div.$", [](Mode m, float a, float b) {
    // It multiplies by the reciprocal, which is zero for so large a divisor.
    if (std::abs(b) > 0x1p126F) return result<float>(m, a * std::copysign(0.0F, b));
    return result<float>(m, operand(m, a) / operand(m, b));
  });
  row("rsqrt.approx.f64", [](double a) { return 1 / std::sqrt(a); });
  row("rcp.approx.ftz.f64", [](double a) { return upper_half(1 / upper_half(a)); });
  row("rsqrt.approx.ftz.f64", [](double a) { return upper_half(1 / std::sqrt(upper_half(a))); });
}

/// Both halves of 64 bits, as f32.
template <auto operation, class... Pairs>
U64 on_two_floats(Mode mode, Pairs... pairs) {
  return to_bits(compute(mode, operation, from_bits<float>(pairs)...)) |
         to_bits(compute(mode, operation, from_bits<float>(pairs >> 32)...)) << 32;
}

void add_pairs(FormTable& table) {
  const auto row = Rows(table, "{,.ftz}.f32x2").of_sm_100();
  row(
      "add{,.rn,.rz,.rm,.rp}$",
      [](Mode m, U64 a, U64 b) { return on_two_floats<std::plus<>{}>(m, b, a); }, true);
  row(
      "sub{,.rn,.rz,.rm,.rp}$",
      [](Mode m, U64 a, U64 b) { return on_two_floats<std::minus<>{}>(m, a, b); }, true);
  row(
      "mul{,.rn,.rz,.rm,.rp}$",
      [](Mode m, U64 a, U64 b) { return on_two_floats<std::multiplies<>{}>(m, b, a); }, true);
  row(
      "fma{.rn,.rz,.rm,.rp}$",
      [](Mode m, U64 a, U64 b, U64 c) { return on_two_floats<fused>(m, b, c, a); }, true);
}

/// The operands of 16 bits are widened first, which is exact.
template <class H>
void add_mixed(FormTable& table, const std::string& type) {
  const auto row = Rows(table, "{,.sat}.f32." + type).of_sm_100();
  static constexpr auto widen = [](H half) { return static_cast<float>(half.value()); };
  row(
      "add{,.rn,.rz,.rm,.rp}$", [](Mode m, H a, float c) { return result<float>(m, widen(a) + c); },
      true);
  row(
      "sub{,.rn,.rz,.rm,.rp}$", [](Mode m, H a, float c) { return result<float>(m, widen(a) - c); },
      true);
  row(
      "fma{.rn,.rz,.rm,.rp}$",
      [](Mode m, H a, H b, float c) { return result<float>(m, std::fma(widen(a), widen(b), c)); },
      true);
}

template <bool greatest>
float extreme_magnitude(Mode mode, float a, float b, float c) {
  return float_extreme<greatest>(mode, float_extreme<greatest>(mode, std::abs(a), std::abs(b)),
                                 std::abs(c));
}

void add_extreme_magnitudes(FormTable& table) {
  const auto row = Rows(table, "{,.ftz}{,.NaN}.abs.f32").of_sm_100();
  row("min$",
      [](Mode m, float a, float b, float c) { return extreme_magnitude<false>(m, a, b, c); });
  row("max$",
      [](Mode m, float a, float b, float c) { return extreme_magnitude<true>(m, a, b, c); });
}

}  // namespace

void add_float_forms(FormTable& table) {
  add_exact<float>(table);
  add_exact<double>(table);
  add_approximate(table);
  add_pairs(table);
  add_mixed<F16>(table, "f16");
  add_mixed<BF16>(table, "bf16");
  add_extreme_magnitudes(table);
}

}  // namespace cukiln::detail::emulator
