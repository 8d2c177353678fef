#include "emulator/arithmetic/lanewise.hpp"

namespace cukiln::detail::emulator {
namespace {

// A product of two 16-bit floats is exact in a double.
template <class H>
void add_half_family(FormTable& table) {
  constexpr bool is_f16 = std::is_same_v<H, F16>;
  const Rows full(table, is_f16 ? "{,.ftz}{,.sat}.f16" : ".bf16");
  const Rows row(table, is_f16 ? "{,.ftz}.f16" : ".bf16");
  const auto fma = [](Mode m, H a, H b, H c) {
    return H::of(m, sum_rounded_to_odd(a.value(m) * b.value(m), c.value(m)));
  };
  full.single_and_packed("add{,.rn}$",
                         [](Mode m, H a, H b) { return H::of(m, a.value(m) + b.value(m)); });
  full.single_and_packed("sub{,.rn}$",
                         [](Mode m, H a, H b) { return H::of(m, a.value(m) - b.value(m)); });
  full.single_and_packed("mul{,.rn}$",
                         [](Mode m, H a, H b) { return H::of(m, a.value(m) * b.value(m)); });
  full.single_and_packed("fma.rn$", fma);
  row.single_and_packed("fma.rn.relu$", fma);
  row.single_and_packed("neg$", [](Mode m, H a) { return H::of(m, -a.value(m)); });
  row.single_and_packed("abs$", [](Mode m, H a) { return H::of(m, std::abs(a.value(m))); });
  row.single_and_packed("min{,.NaN}{,.xorsign.abs}$", [](Mode m, H a, H b) {
    return H::of(m, extreme(m, false, a.value(m), b.value(m)));
  });
  row.single_and_packed("max{,.NaN}{,.xorsign.abs}$", [](Mode m, H a, H b) {
    return H::of(m, extreme(m, true, a.value(m), b.value(m)));
  });
  row.single_and_packed("tanh.approx." + type_name<H>(),
                        [](Mode m, H a) { return H::of(m, std::tanh(a.value(m))); });
  row.single_and_packed(is_f16 ? "ex2.approx.f16" : "ex2.approx.ftz.bf16",
                        [](Mode m, H a) { return H::of(m, std::exp2(a.value(m))); });
}

}  // namespace

void add_half_forms(FormTable& table) {
  add_half_family<F16>(table);
  add_half_family<BF16>(table);
}

}  // namespace cukiln::detail::emulator
