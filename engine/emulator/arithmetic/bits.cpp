#include "emulator/arithmetic/lanewise.hpp"

namespace cukiln::detail::emulator {
namespace {

U64 low_bits(U32 count) {
  return count >= 64 ? ~U64{0} : (U64{1} << count) - 1;
}

template <class T>
T shift_left(T a, U32 count) {
  return count >= width<T> ? T(0) : T(to_bits(a) << count);
}

template <class T>
T shift_right(T a, U32 count) {
  if (count < width<T>) return T(a >> count);
  return std::is_signed_v<T> ? T(a >> (width<T> - 1)) : T(0);
}

/// The first `count` bits, extended by the type's sign.
template <class T>
T extend(T a, U32 count) {
  if (count >= width<T>) return a;
  return count == 0 ? T(0) : T(shift_left(a, width<T> - count) >> (width<T> - count));
}

/// A field's start or length, which PTX limits to 255. A GPU cuts it only for a 32-bit field.
template <class T>
U32 field_number(U32 number) {
  return sizeof(T) == 4 ? number & 0xFF : number;
}

template <class T>
T reverse_bits(T a) {
  T reversed = 0;
  for (int i = 0; i < width<T>; ++i) reversed = reversed << 1 | (a >> i & 1);
  return reversed;
}

/// The position of the highest bit that differs from the sign, or -1.
template <class T>
U32 highest_bit(T a) {
  const bool negative = std::is_signed_v<T> && static_cast<S64>(a) < 0;
  return 63 - std::countl_zero(negative ? ~to_bits(a) : to_bits(a));
}

U32 nth_set_bit(U32 mask, U32 base, S32 offset) {
  const auto is_set = [mask](U32 position) { return position < 32 && (mask >> position & 1) != 0; };
  if (offset == 0) return is_set(base) ? base : ~U32{0};
  if (offset == std::numeric_limits<S32>::min()) return 0;  // As on a GPU.
  auto remaining = std::abs(S64{offset});
  for (U32 position = base; position<32; position += offset> 0 ? 1 : -1) {
    if (is_set(position) && --remaining == 0) return position;
  }
  return ~U32{0};
}

U32 by_truth_table(U32 a, U32 b, U32 c, Literal table) {
  U32 bits = 0;
  for (int i = 0; i < 8; ++i) {
    if ((to_bits(table) >> i & 1) != 0)
      bits |= ((i & 4) != 0 ? a : ~a) & ((i & 2) != 0 ? b : ~b) & ((i & 1) != 0 ? c : ~c);
  }
  return bits;
}

U64 joined(U32 low, U32 high) {
  return U64{high} << 32 | low;
}

/// Each nibble of `selector` picks a byte, or with its top bit that byte's sign.
U32 permute(U32 a, U32 b, U32 selector) {
  U32 bytes = 0;
  for (int i = 0; i < 4; ++i, selector >>= 4) {
    const auto byte = static_cast<S8>(joined(a, b) >> (8 * (selector & 7)));
    bytes |= U32{static_cast<U8>((selector & 8) != 0 ? byte >> 7 : byte)} << (8 * i);
  }
  return bytes;
}

/// A mode of prmt is four selectors, of which the operand picks one.
template <U64 selectors>
constexpr auto permute_by =
    [](U32 a, U32 b, U32 c) { return permute(a, b, U32(selectors >> (16 * (c & 3)))); };

template <class T>
void add_logic(FormTable& table, const char* type) {
  const Rows row(table, type);
  row.wide<sizeof(T) != 2>("and.$", [](T a, T b) { return T(to_bits(a) & to_bits(b)); });
  row.wide<sizeof(T) != 2>("or.$", [](T a, T b) { return T(to_bits(a) | to_bits(b)); });
  row.wide<sizeof(T) != 2>("xor.$", [](T a, T b) { return T(to_bits(a) ^ to_bits(b)); });
  row.wide<sizeof(T) != 2>("not.$", [](T a) { return from_bits<T>(~to_bits(a)); });
}

template <class T>
void add_shifts(FormTable& table) {
  using Signed = std::make_signed_t<T>;
  const Rows row(table, std::to_string(width<T>));
  row("cnot.b$", [](T a) { return T(a == 0); });
  row.wide<sizeof(T) != 2>("shl.b$", [](T a, U32 count) { return shift_left(a, count); });
  row.wide<sizeof(T) != 2>("shr.{b,u}$", [](T a, U32 count) { return shift_right(a, count); });
  row.wide<sizeof(T) != 2>("shr.s$", [](Signed a, U32 count) { return shift_right(a, count); });
}

template <class T>
void add_fields(FormTable& table) {
  const Rows row(table, type_name<T>());
  row("bfind.$", [](T a) { return highest_bit(a); });
  row("bfind.shiftamt.$", [](T a) {
    const U32 position = highest_bit(a);
    return position == ~U32{0} ? position : width<T> - 1 - position;
  });
  row("bfe.$", [](T a, U32 start, U32 count) {
    return extend(shift_right(a, field_number<T>(start)), field_number<T>(count));
  });
  if constexpr (sizeof(T) == 4) {
    row("szext.clamp.$", [](T a, U32 count) { return extend(a, count); });
    row("szext.wrap.$", [](T a, U32 count) { return extend(a, count & 31); });
  }
}

template <class T>
void add_counts(FormTable& table) {
  const Rows row(table, std::to_string(width<T>));
  row("popc.b$", [](T a) { return U32(std::popcount(a)); });
  row("clz.b$", [](T a) { return U32(std::countl_zero(a)); });
  row("brev.b$", [](T a) { return reverse_bits(a); });
  row("bfi.b$", [](T field, T a, U32 start, U32 count) {
    const T mask = shift_left(T(low_bits(field_number<T>(count))), field_number<T>(start));
    return T((a & ~mask) | (shift_left(field, field_number<T>(start)) & mask));
  });
}

}  // namespace

void add_bit_forms(FormTable& table) {
  add_logic<bool>(table, "pred");
  add_logic<U16>(table, "b16");
  add_logic<U32>(table, "b32");
  add_logic<U64>(table, "b64");
  for (const auto add :
       {add_shifts<U16>, add_shifts<U32>, add_shifts<U64>, add_fields<U32>, add_fields<S32>,
        add_fields<U64>, add_fields<S64>, add_counts<U32>, add_counts<U64>}) {
    add(table);
  }

  const Rows row(table);
  row("fns.b32", [](U32 mask, U32 base, S32 offset) { return nth_set_bit(mask, base, offset); });
  row("bmsk.clamp.b32", [](U32 start, U32 n) { return shift_left(U32(low_bits(n)), start); });
  row("bmsk.wrap.b32", [](U32 start, U32 n) { return U32(low_bits(n & 31) << (start & 31)); });
  row("lop3.b32", [](U32 a, U32 b, U32 c, Literal f) { return by_truth_table(a, b, c, f); });
  row("shf.l.clamp.b32",
      [](U32 a, U32 b, U32 n) { return U32(joined(a, b) << std::min(n, 32U) >> 32); });
  row.wide("shf.l.wrap.b32",
           [](U32 a, U32 b, U32 n) { return U32(joined(a, b) << (n & 31) >> 32); });
  row("shf.r.clamp.b32", [](U32 a, U32 b, U32 n) { return U32(joined(a, b) >> std::min(n, 32U)); });
  row.wide("shf.r.wrap.b32", [](U32 a, U32 b, U32 n) { return U32(joined(a, b) >> (n & 31)); });
  row("prmt.b32", [](U32 a, U32 b, U32 selector) { return permute(a, b, selector); });
  row("prmt.b32.f4e", permute_by<0x6543'5432'4321'3210>);
  row("prmt.b32.b4e", permute_by<0x0123'7012'6701'5670>);
  row("prmt.b32.rc8", permute_by<0x3333'2222'1111'0000>);
  row("prmt.b32.ecl", permute_by<0x3333'3222'3211'3210>);
  row("prmt.b32.ecr", permute_by<0x3210'2210'1110'0000>);
  row("prmt.b32.rc16", permute_by<0x3232'1010'3232'1010>);
}

}  // namespace cukiln::detail::emulator
