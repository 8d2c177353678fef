#include "emulator/arithmetic/lanewise.hpp"

namespace cukiln::detail::emulator {
namespace {

const std::string_view ordered_tests = "{.eq,.ne,.lt,.le,.gt,.ge}";
const std::string_view unsigned_tests = "{.eq,.ne,.lt,.le,.gt,.ge,.lo,.ls,.hi,.hs}";
const std::string_view float_tests =
    "{.eq,.ne,.lt,.le,.gt,.ge,.equ,.neu,.ltu,.leu,.gtu,.geu,.num,.nan}";

template <class T>
bool holds(Mode mode, T left, T right) {
  const auto a = operand(mode, left);
  const auto b = operand(mode, right);
  const auto in = [mode](Mode::Relation relation) { return U64{(mode.relations & relation) != 0}; };
  const U64 otherwise = a > b ? in(Mode::greater) : in(Mode::unordered);
  return (a < b ? in(Mode::less) : a == b ? in(Mode::equal) : otherwise) != 0;
}

bool combine(Mode mode, bool a, bool b) {
  return (mode.combine >> (2 * int{a} + int{b}) & 1) != 0;
}

/// What `set` writes: 1.0 in a float, and all ones in an integer.
template <class R>
R truth(bool value) {
  if constexpr (std::is_integral_v<R>) {
    return value ? R(-1) : R(0);
  } else {
    return result<R>({}, value ? 1.0 : 0.0);
  }
}

/// The spellings of one comparison: `test` + `types`, with and without a predicate to combine.
template <bool is_frequent = false, class Plain, class Combined>
void add_both(FormTable& table, std::string_view opcode, std::string_view tests,
              const std::string& types, Plain plain, Combined combined) {
  const Rows row(table, types);
  const auto start = std::string(opcode).append(tests);
  row.wide<is_frequent>(start + "$", plain);
  row(start + "{.and,.or,.xor}$", combined);
}

template <class R, class T>
void add_set(FormTable& table, std::string_view tests, const std::string& types) {
  add_both(
      table, "set", tests, types, [](Mode m, T a, T b) { return truth<R>(holds(m, a, b)); },
      [](Mode m, T a, T b, bool c) { return truth<R>(combine(m, holds(m, a, b), c)); });
}

template <class R, class H>
void add_packed_set(FormTable& table, const std::string& types) {
  using P = Packed<H>;
  add_both(
      table, "set", float_tests, types,
      [](Mode m, P a, P b) {
        return Packed<R>{truth<R>(holds(m, a.low, b.low)), truth<R>(holds(m, a.high, b.high))};
      },
      [](Mode m, P a, P b, bool c) {
        return Packed<R>{truth<R>(combine(m, holds(m, a.low, b.low), c)),
                         truth<R>(combine(m, holds(m, a.high, b.high), c))};
      });
}

template <class T>
void add_tests(FormTable& table, std::string_view tests, const std::string& type) {
  const std::string ftz = std::is_same_v<T, float> ? "{,.ftz}" : "";
  add_both<(sizeof(T) > 2)>(
      table, "setp", tests, ftz + type,
      [](Mode m, T a, T b) {
        const bool is_true = holds(m, a, b);
        return std::pair(is_true, !is_true);
      },
      [](Mode m, T a, T b, bool c) {
        const bool is_true = holds(m, a, b);
        return std::pair(combine(m, is_true, c), combine(m, !is_true, c));
      });
  add_set<U32, T>(table, tests, ftz + "{.u32,.s32}" + type);
  add_set<float, T>(table, tests, ftz + ".f32" + type);
  add_set<F16, T>(table, tests, ftz + ".f16" + type);
  add_set<BF16, T>(table, tests, ".bf16" + type);
}

template <class H>
void add_half_tests(FormTable& table) {
  using P = Packed<H>;
  const auto type = "." + type_name<H>();
  const std::string ftz = std::is_same_v<H, F16> ? "{,.ftz}" : "";
  add_both(
      table, "setp", float_tests, ftz + type, [](Mode m, H a, H b) { return holds(m, a, b); },
      [](Mode m, H a, H b, bool c) { return combine(m, holds(m, a, b), c); });
  add_both(
      table, "setp", float_tests, ftz + type + "x2",
      [](Mode m, P a, P b) { return std::pair(holds(m, a.low, b.low), holds(m, a.high, b.high)); },
      [](Mode m, P a, P b, bool c) {
        return std::pair(combine(m, holds(m, a.low, b.low), c),
                         combine(m, holds(m, a.high, b.high), c));
      });
  add_set<U16, H>(table, float_tests, ftz + "{.u16,.s16}" + type);
  add_set<U32, H>(table, float_tests, ftz + "{.u32,.s32}" + type);
  add_set<BF16, H>(table, float_tests, ".bf16" + type);
  if constexpr (std::is_same_v<H, F16>) add_set<H, H>(table, float_tests, ftz + type + type);
  add_packed_set<U16, H>(table, ftz + "{.u32,.s32}" + type + "x2");
  add_packed_set<H, H>(table, ftz + type + "x2" + type + "x2");
}

template <class T>
void add_selections(FormTable& table, const std::string& types) {
  const Rows row(table, types);
  row.wide<(sizeof(T) > 2)>("selp$", [](T a, T b, bool c) { return c ? a : b; });
  row("slct$.s32", [](T a, T b, S32 c) { return c >= 0 ? a : b; });
  row("slct{,.ftz}$.f32", [](Mode m, T a, T b, float c) { return operand(m, c) >= 0 ? a : b; });
}

template <class T>
void add_integer_tests(FormTable& table) {
  const auto bits = std::to_string(width<T>);
  add_tests<T>(table, "{.eq,.ne}", ".b" + bits);
  add_tests<T>(table, unsigned_tests, ".u" + bits);
  add_tests<std::make_signed_t<T>>(table, ordered_tests, ".s" + bits);
  add_selections<T>(table, "{.b,.u,.s}" + bits);
}

}  // namespace

void add_comparison_forms(FormTable& table) {
  add_integer_tests<U16>(table);
  add_integer_tests<U32>(table);
  add_integer_tests<U64>(table);
  add_tests<float>(table, float_tests, ".f32");
  add_tests<double>(table, float_tests, ".f64");
  add_selections<float>(table, ".f32");
  add_selections<double>(table, ".f64");
  add_half_tests<F16>(table);
  add_half_tests<BF16>(table);
}

}  // namespace cukiln::detail::emulator
