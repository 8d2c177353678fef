#include "cli/scalar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "cli/failure.hpp"
#include "types/narrow_float.hpp"

namespace cukiln::cli {
namespace {

constexpr std::array<ScalarType, 15> scalar_types{{
    {"f32", "f4", {TypeKind::floating, 4}},
    {"f64", "f8", {TypeKind::floating, 8}},
    {"f16", "f2", {TypeKind::floating, 2}},
    {"bf16", "", {TypeKind::floating, 2}},
    {"e4m3", "", {TypeKind::floating, 1}},
    {"e5m2", "", {TypeKind::floating, 1}},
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

detail::NarrowFloat narrow_float(const ScalarType& scalar) {
  return detail::NarrowFloat::named(scalar.name).value();
}

bool is_decimal_digit(char c) {
  return c >= '0' && c <= '9';
}

}  // namespace

std::optional<Number> parse_number(std::string_view text) {
  if (text == "true" || text == "false") return std::uint64_t{text == "true" ? 1U : 0U};
  const bool negative = text.starts_with('-');
  auto digits = text.substr(negative || text.starts_with('+') ? 1 : 0);
  if (digits.starts_with('-')) return std::nullopt;
  if (digits.size() > 1 && digits[0] == '0' && is_decimal_digit(digits[1])) return std::nullopt;
  const bool hexadecimal = digits.starts_with("0x");
  if (const auto magnitude =
          parse_all<std::uint64_t>(digits.substr(hexadecimal ? 2 : 0), hexadecimal ? 16 : 10)) {
    if (!negative) return *magnitude;
    if (*magnitude <= std::uint64_t{1} << 63) return static_cast<std::int64_t>(-*magnitude);
  }
  const auto real = parse_all<double>(digits);
  return real ? std::optional<Number>(negative ? -*real : *real) : std::nullopt;
}

bool has_thousands_form(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  text = text.substr(0, text.find('.'));
  if (text.size() < 5 || text.size() % 4 == 0 || text[0] == '0') return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text.size() - i) % 4 == 0 ? text[i] != ',' : !is_decimal_digit(text[i])) return false;
  }
  return true;
}

void refuse_thousands(std::string_view text, std::string_view option) {
  if (!has_thousands_form(text) || text.find(",0") == std::string_view::npos) return;
  fail_usage(
      fmt::format("{}: '{}' is ambiguous, as a comma separates numbers here and not thousands",
                  option, text),
      "write each number without commas and without zeros in front");
}

bool ScalarType::store(Number number, std::byte* to) const {
  const auto real = std::visit([](auto value) { return static_cast<long double>(value); }, number) *
                    (number == Number(std::int64_t{0}) ? -1 : 1);  // Only "-0" is a signed zero.
  std::uint64_t bits = 0;
  if (type.kind == TypeKind::floating) {
    bits = type.size == 8   ? std::bit_cast<std::uint64_t>(static_cast<double>(real))
           : type.size == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(real))
                            : narrow_float(*this).encode(real);
  } else if (const auto* value = std::get_if<std::int64_t>(&number)) {
    bits = static_cast<std::uint64_t>(*value);
    if (*value == 0) number = bits;
  } else if (const auto* magnitude = std::get_if<std::uint64_t>(&number)) {
    bits = type.kind == TypeKind::boolean ? *magnitude & 1 : *magnitude;
  }
  std::memcpy(to, &bits, type.size);
  const auto stored = load(to);
  if (type.kind != TypeKind::floating) return stored == number;
  const auto rounded = std::get<double>(stored);
  return std::isinf(rounded) == std::isinf(real) && std::isnan(rounded) == std::isnan(real) &&
         (rounded == 0) == (real == 0);
}

Number ScalarType::load(const std::byte* from) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, from, type.size);
  if (type.kind == TypeKind::floating) {
    return type.size == 8   ? std::bit_cast<double>(bits)
           : type.size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                            : narrow_float(*this).decode(bits);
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

const ScalarType* scalar_of(const Layout& layout) {
  using enum Layout::Kind;
  if (layout.kind == floating) {
    const auto* scalar = scalar_named(layout.format);
    return scalar != nullptr && scalar->type == Type{TypeKind::floating, layout.size} ? scalar
                                                                                      : nullptr;
  }
  const auto kind =
      layout.kind == boolean                                      ? TypeKind::boolean
      : layout.kind == integer || layout.kind == signed_integer   ? TypeKind::signed_integer
      : layout.kind == unsigned_integer || layout.kind == pointer ? TypeKind::unsigned_integer
                                                                  : TypeKind::unknown;
  return find_scalar([&](const ScalarType& scalar) {
    return scalar.type == Type{kind, layout.size};
  });
}

}  // namespace cukiln::cli
