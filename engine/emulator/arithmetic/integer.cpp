#include "emulator/arithmetic/lanewise.hpp"

namespace cukiln::detail::emulator {
namespace {

// Sums and products are taken in U64, which wraps, and then cut to the type.

template <class T>
using Wider = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<Unsigned<2 * sizeof(T)>>,
                                 Unsigned<2 * sizeof(T)>>;

template <class T>
U64 low_product(T a, T b) {
  return to_bits(a) * to_bits(b);
}

template <class T>
U64 high_product(T a, T b) {
  using Widest = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
  if constexpr (sizeof(T) < 8) return low_product(a, b) >> width<T>;
  return static_cast<U64>(static_cast<Widest>(a) * b >> 64);
}

template <class T>
U64 product_of_24_bits(T a, T b) {
  return low_product<T>(T(U32(a) << 8) >> 8, T(U32(b) << 8) >> 8);
}

template <class T>
T with_relu(Mode mode, T value) {
  return mode.relu ? std::max<T>(value, 0) : value;
}

template <class T>
void add_basic(FormTable& table) {
  constexpr bool is_frequent = sizeof(T) > 2;
  const Rows row(table, type_name<T>());
  const auto add = [](T a, T b) { return T(to_bits(a) + to_bits(b)); };
  const auto min = [](Mode mode, T a, T b) { return with_relu(mode, std::min(a, b)); };
  const auto max = [](Mode mode, T a, T b) { return with_relu(mode, std::max(a, b)); };
  row.wide<is_frequent>("add.$", add);
  row.wide<is_frequent>("min.$", min);
  row.wide<is_frequent>("max.$", max);
  row.wide<is_frequent>("sub.$", [](T a, T b) { return T(to_bits(a) - to_bits(b)); });
  row.wide<is_frequent>("mul.lo.$", [](T a, T b) { return T(low_product(a, b)); });
  row.wide<sizeof(T) == 4>("mul.hi.$", [](T a, T b) { return T(high_product(a, b)); });
  row.wide<is_frequent>("mad.lo.$", [](T a, T b, T c) { return T(low_product(a, b) + c); });
  row("mad.hi.$", [](T a, T b, T c) { return T(high_product(a, b) + c); });
  row("sad.$", [](T a, T b, T c) { return T(to_bits(std::max(a, b)) - std::min(a, b) + c); });
  // PTX leaves division by zero open. These are a GPU's answers.
  row("div.$", [](T a, T b) {
    return b == 0 ? T(-1) : std::is_signed_v<T> && b == T(-1) ? T(-to_bits(a)) : T(a / b);
  });
  row("rem.$", [](T a, T b) {
    return b == 0 ? T(-1) : std::is_signed_v<T> && b == T(-1) ? T(0) : T(a % b);
  });
  if constexpr (std::is_signed_v<T>) {
    row.wide<is_frequent>("neg.$", [](T a) { return T(-to_bits(a)); });
    row.wide<is_frequent>("abs.$", [](T a) { return a < 0 ? T(-to_bits(a)) : a; });
  }
  if constexpr (sizeof(T) < 8) {
    row.wide<sizeof(T) == 4>("mul.wide.$", [](T a, T b) { return Wider<T>(low_product(a, b)); });
    row.wide<sizeof(T) == 4>("mad.wide.$",
                             [](T a, T b, Wider<T> c) { return Wider<T>(low_product(a, b) + c); });
  }
  if constexpr (sizeof(T) == 2) {
    row.packed("add.$", add);
    row.packed(std::is_signed_v<T> ? "min{,.relu}.$" : "min.$", min);
    row.packed(std::is_signed_v<T> ? "max{,.relu}.$" : "max.$", max);
  }
  if constexpr (sizeof(T) == 4) {
    row("mul24.lo.$", [](T a, T b) { return T(product_of_24_bits(a, b)); });
    row("mul24.hi.$", [](T a, T b) { return T(product_of_24_bits(a, b) >> 16); });
    row("mad24.lo.$", [](T a, T b, T c) { return T(product_of_24_bits(a, b) + c); });
    row("mad24.hi.$", [](T a, T b, T c) { return T((product_of_24_bits(a, b) >> 16) + c); });
  }
}

void add_saturating(FormTable& table) {
  const Rows row(table);
  row("add.sat.s32", [](S32 a, S32 b) { return saturate<S32>(S64(a) + b); });
  row("sub.sat.s32", [](S32 a, S32 b) { return saturate<S32>(S64(a) - b); });
  row("mad.hi.sat.s32", [](S32 a, S32 b, S32 c) { return saturate<S32>((S64(a) * b >> 32) + c); });
  row("mad24.hi.sat.s32",
      [](S32 a, S32 b, S32 c) { return saturate<S32>((S64(product_of_24_bits(a, b)) >> 16) + c); });
  row("min.relu.s32", [](S32 a, S32 b) { return std::max(std::min(a, b), 0); });
  row("max.relu.s32", [](S32 a, S32 b) { return std::max({a, b, 0}); });
}

template <class T>
std::pair<T, Carry> carried(U64 a, U64 b, Carry carry) {
  using U = std::make_unsigned_t<T>;
  const auto sum = static_cast<__uint128_t>(U(a)) + U(b) + to_bits(carry);
  return {T(sum), Carry(sum >> width<T> != 0)};
}

// A GPU subtracts by adding the complement, so after a subtraction its flag means "no borrow".
// That shows only where a chain mixes addition and subtraction.
template <class T>
void add_carry_chain(FormTable& table) {
  const Rows row(table, type_name<T>());
  row("add.cc.$", [](T a, T b) { return carried<T>(a, b, Carry{false}); });
  row("addc.$", [](T a, T b, Carry in) { return carried<T>(a, b, in).first; });
  row("addc.cc.$", [](T a, T b, Carry in) { return carried<T>(a, b, in); });
  row("sub.cc.$", [](T a, T b) { return carried<T>(a, ~b, Carry{true}); });
  row("subc.$", [](T a, T b, Carry in) { return carried<T>(a, ~b, in).first; });
  row("subc.cc.$", [](T a, T b, Carry in) { return carried<T>(a, ~b, in); });
  row("mad.lo.cc.$", [](T a, T b, T c) { return carried<T>(low_product(a, b), c, Carry{false}); });
  row("mad.hi.cc.$", [](T a, T b, T c) { return carried<T>(high_product(a, b), c, Carry{false}); });
  row("madc.lo.$",
      [](T a, T b, T c, Carry in) { return carried<T>(low_product(a, b), c, in).first; });
  row("madc.hi.$",
      [](T a, T b, T c, Carry in) { return carried<T>(high_product(a, b), c, in).first; });
  row("madc.lo.cc.$", [](T a, T b, T c, Carry in) { return carried<T>(low_product(a, b), c, in); });
  row("madc.hi.cc.$",
      [](T a, T b, T c, Carry in) { return carried<T>(high_product(a, b), c, in); });
}

/// The parts of `a`, each of type A, times as many bytes of `b`.
template <class A, class B>
U32 dot_product(U32 a, U32 b, U32 sum) {
  for (int i = 0; i < 32 / width<A>; ++i) sum += A(a >> (width<A> * i)) * B(b >> (8 * i));
  return sum;
}

template <class Byte, class Short, class B>
void add_dot_products(FormTable& table, const char* types) {
  const Rows row(table, types);
  row("dp4a.$", [](U32 a, U32 b, U32 c) { return dot_product<Byte, B>(a, b, c); });
  row("dp2a.lo.$", [](U32 a, U32 b, U32 c) { return dot_product<Short, B>(a, b, c); });
  row("dp2a.hi.$", [](U32 a, U32 b, U32 c) { return dot_product<Short, B>(a, b >> 16, c); });
}

}  // namespace

void add_integer_forms(FormTable& table) {
  for (const auto add : {add_basic<U16>, add_basic<S16>, add_basic<U32>, add_basic<S32>,
                         add_basic<U64>, add_basic<S64>, add_saturating, add_carry_chain<U32>,
                         add_carry_chain<S32>, add_carry_chain<U64>, add_carry_chain<S64>}) {
    add(table);
  }
  add_dot_products<U8, U16, U8>(table, "u32.u32");
  add_dot_products<U8, U16, S8>(table, "u32.s32");
  add_dot_products<S8, S16, U8>(table, "s32.u32");
  add_dot_products<S8, S16, S8>(table, "s32.s32");
}

}  // namespace cukiln::detail::emulator
