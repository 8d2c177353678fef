#include "cli/scalar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

namespace cukiln::cli {
namespace {

constexpr std::array<ScalarType, 13> scalar_types{{
    {"f32", "f4", {TypeKind::floating, 4}},
    {"f64", "f8", {TypeKind::floating, 8}},
    {"f16", "f2", {TypeKind::floating, 2}},
    {"bf16", "", {TypeKind::floating, 2}},
    {"i8", "i1", {TypeKind::signed_integer, 1}},
    {"i16", "i2", {TypeKind::signed_integer, 2}},
    {"i32", "i4", {TypeKind::signed_integer, 4}},
    {"i64", "i8", {TypeKind::signed_integer, 8}},
    {"u8", "u1", {TypeKind::unsigned_integer, 1}},
    {"u16", "u2", {TypeKind::unsigned_integer, 2}},
    {"u32", "u4", {TypeKind::unsigned_integer, 4}},
    {"u64", "u8", {TypeKind::unsigned_integer, 8}},
    {"bool", "b1", {TypeKind::boolean, 1}},
}};

// CUDA's vector types are these names with a count of lanes after them.
constexpr std::array<std::pair<std::string_view, std::string_view>, 15> lane_types{{
    {"float", "f32"},
    {"double", "f64"},
    {"__half", "f16"},
    {"__nv_bfloat16", "bf16"},
    {"char", "i8"},
    {"short", "i16"},
    {"int", "i32"},
    {"long", "i64"},
    {"longlong", "i64"},
    {"uchar", "u8"},
    {"ushort", "u16"},
    {"uint", "u32"},
    {"ulong", "u64"},
    {"ulonglong", "u64"},
    {"dim", "u32"},
}};

template <class Predicate>
const ScalarType* find_scalar(const Predicate& predicate) {
  const auto* found = std::find_if(scalar_types.begin(), scalar_types.end(), predicate);
  return found != scalar_types.end() ? found : nullptr;
}

template <class T, class... Base>
std::optional<T> parse_all(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

/// A 16-bit binary floating-point format, which not every compiler has a type for.
struct SmallFloat {
  int fraction_bits;

  int bias() const { return (1 << (14 - fraction_bits)) - 1; }
  int infinity() const { return (2 * bias() + 1) << fraction_bits; }

  /// Rounds to nearest, ties to even. A carry out of the fraction raises the exponent by itself.
  std::uint64_t encode(double value) const {
    int bits = infinity() | (std::isnan(value) ? 1 << (fraction_bits - 1) : 0);
    if (std::isfinite(value)) {
      const int exponent = std::max(std::ilogb(value), 1 - bias());
      const auto digits =
          static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
      bits = std::min(((exponent + bias() - 1) << fraction_bits) + digits, infinity());
    }
    return bits | (std::signbit(value) ? 0x8000 : 0);
  }

  double decode(std::uint64_t bits) const {
    const auto magnitude = static_cast<int>(bits & 0x7FFF);
    const int exponent = std::max(magnitude >> fraction_bits, 1);
    const double value = magnitude > infinity() ? NAN
                         : magnitude == infinity()
                             ? INFINITY
                             : std::ldexp(magnitude - ((exponent - 1) << fraction_bits),
                                          exponent - bias() - fraction_bits);
    return (bits & 0x8000) != 0 ? -value : value;
  }
};

SmallFloat small_float(const ScalarType& scalar) {
  return {scalar.name == "f16" ? 10 : 7};
}

}  // namespace

std::optional<Number> parse_number(std::string_view text) {
  if (text == "true" || text == "false") return std::uint64_t{text == "true" ? 1U : 0U};
  const bool negative = text.starts_with('-');
  auto digits = text.substr(negative || text.starts_with('+') ? 1 : 0);
  if (digits.starts_with('-')) return std::nullopt;
  const bool hexadecimal = digits.starts_with("0x");
  if (const auto magnitude =
          parse_all<std::uint64_t>(digits.substr(hexadecimal ? 2 : 0), hexadecimal ? 16 : 10)) {
    if (!negative) return *magnitude;
    if (*magnitude <= std::uint64_t{1} << 63) return static_cast<std::int64_t>(-*magnitude);
  }
  const auto real = parse_all<double>(digits);
  return real ? std::optional<Number>(negative ? -*real : *real) : std::nullopt;
}

bool ScalarType::store(Number number, std::byte* to) const {
  const auto real = std::visit([](auto value) { return static_cast<double>(value); }, number);
  std::uint64_t bits = 0;
  if (type.kind == TypeKind::floating) {
    bits = type.size == 8   ? std::bit_cast<std::uint64_t>(real)
           : type.size == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(real))
                            : small_float(*this).encode(real);
  } else if (const auto* value = std::get_if<std::int64_t>(&number)) {
    bits = static_cast<std::uint64_t>(*value);
    if (*value == 0) number = bits;
  } else if (const auto* magnitude = std::get_if<std::uint64_t>(&number)) {
    bits = type.kind == TypeKind::boolean ? *magnitude & 1 : *magnitude;
  }
  std::memcpy(to, &bits, type.size);
  const auto stored = load(to);
  return type.kind == TypeKind::floating ? std::isinf(std::get<double>(stored)) == std::isinf(real)
                                         : stored == number;
}

Number ScalarType::load(const std::byte* from) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, from, type.size);
  if (type.kind == TypeKind::floating) {
    return type.size == 8   ? std::bit_cast<double>(bits)
           : type.size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                            : small_float(*this).decode(bits);
  }
  const auto unused = 64 - 8 * type.size;
  const auto extended = static_cast<std::int64_t>(bits << unused) >> unused;
  return type.kind == TypeKind::signed_integer && extended < 0 ? Number(extended) : Number(bits);
}

std::string ScalarType::to_text(const std::byte* from) const {
  const auto number = load(from);
  if (type.kind == TypeKind::floating && type.size < 8)
    return fmt::format("{}", static_cast<float>(std::get<double>(number)));
  return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

const ScalarType* scalar_named(std::string_view name) {
  const auto usual = name.starts_with('s') ? "i" + std::string(name.substr(1))
                                           : std::string(name);  // PTX says s32.
  return find_scalar([&usual](const ScalarType& scalar) { return scalar.name == usual; });
}

const ScalarType* scalar_with_dtype(std::string_view dtype) {
  return find_scalar(
      [dtype](const ScalarType& scalar) { return !dtype.empty() && scalar.dtype == dtype; });
}

const ScalarType* scalar_in(Type type, std::string_view cpp_name) {
  if (type.kind == TypeKind::integer) type.kind = TypeKind::signed_integer;
  if (type.kind != TypeKind::structure)
    return find_scalar([type](const ScalarType& scalar) { return scalar.type == type; });
  const auto name = cpp_name.substr(0, cpp_name.find_first_of(" *"));
  for (const auto& [base, scalar] : lane_types) {
    if (!name.starts_with(base)) continue;
    const auto lanes = name.substr(base.size());
    if (lanes.empty() ||
        (lanes[0] >= '1' && lanes[0] <= '4' && (lanes.size() == 1 || lanes.ends_with('a')))) {
      return scalar_named(scalar);  // The 'a' is for double4_32a and its like.
    }
  }
  return nullptr;
}

}  // namespace cukiln::cli
