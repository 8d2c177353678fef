#include "ptx/operands.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <optional>

#include "diagnostics/text.hpp"

namespace cukiln::detail::ptx {
namespace {

using Kind = Operand::Kind;
using Bits = std::uint64_t;

struct Constant {
  Kind kind = Kind::integer;
  Bits bits = 0;
  bool is_unsigned = false;
};

std::optional<Constant> read_literal(std::string_view text) {
  const auto with_base = [&](Kind kind, std::size_t skip, int base) -> std::optional<Constant> {
    const bool suffixed = text.ends_with('U');
    const auto bits =
        parse_unsigned(text.substr(skip, text.size() - skip - (suffixed ? 1 : 0)), base);
    if (!bits) return std::nullopt;
    return Constant{kind, *bits, suffixed || *bits >> 63 != 0};
  };
  switch (text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0) {
    case 'x': return with_base(Kind::integer, 2, 16);
    case 'b': return with_base(Kind::integer, 2, 2);
    case 'f': return with_base(Kind::float32, 2, 16);
    case 'd': return with_base(Kind::float64, 2, 16);
    default: break;
  }
  if (text.find_first_of(".eE") == std::string_view::npos) {
    return with_base(Kind::integer, 0, text[0] == '0' ? 8 : 10);
  }
  double value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return Constant{Kind::float64, std::bit_cast<Bits>(value)};
}

struct BinaryOperator {
  std::string_view text;
  int precedence;
  Bits (*apply)(Bits a, Bits b, bool is_unsigned);
};

Bits divide(Bits a, Bits b, bool is_unsigned) {
  if (is_unsigned) return a / b;
  return b == ~Bits{0}
             ? -a
             : static_cast<Bits>(static_cast<std::int64_t>(a) / static_cast<std::int64_t>(b));
}

Bits shift_right(Bits a, Bits b, bool is_unsigned) {
  return is_unsigned ? a >> (b & 63) : static_cast<Bits>(static_cast<std::int64_t>(a) >> (b & 63));
}

constexpr std::array<BinaryOperator, 10> binary_operators{{
    {"|", 1, [](Bits a, Bits b, bool) { return a | b; }},
    {"^", 2, [](Bits a, Bits b, bool) { return a ^ b; }},
    {"&", 3, [](Bits a, Bits b, bool) { return a & b; }},
    {"<<", 4, [](Bits a, Bits b, bool) { return a << (b & 63); }},
    {">>", 4, shift_right},
    {"+", 5, [](Bits a, Bits b, bool) { return a + b; }},
    {"-", 5, [](Bits a, Bits b, bool) { return a - b; }},
    {"*", 6, [](Bits a, Bits b, bool) { return a * b; }},
    {"/", 6, divide},
    {"%", 6, [](Bits a, Bits b, bool) { return a % b; }},
}};

std::optional<Constant> read_expression(Lexer& lexer, int depth, int least_precedence = 1);

std::optional<Constant> read_unary(Lexer& lexer, int depth) {
  lexer.check_nesting(depth);
  if (lexer.at(Token::Kind::number)) return read_literal(lexer.take().text);
  if (lexer.accept("(")) {
    const auto inner = read_expression(lexer, depth + 1);
    return lexer.accept(")") ? inner : std::nullopt;
  }
  if (!lexer.at("-") && !lexer.at("+") && !lexer.at("~") && !lexer.at("!")) return std::nullopt;
  const char sign = lexer.take().text[0];
  auto value = read_unary(lexer, depth + 1);
  if (!value || sign == '+') return value;
  if (value->kind != Kind::integer) {
    value->bits ^= Bits{1} << (value->kind == Kind::float32 ? 31 : 63);
    return sign == '-' ? value : std::nullopt;
  }
  if (sign == '-') return Constant{Kind::integer, -value->bits, value->is_unsigned};
  if (sign == '~') return Constant{Kind::integer, ~value->bits, true};
  return Constant{Kind::integer, value->bits == 0 ? 1U : 0U};
}

std::optional<Constant> read_expression(Lexer& lexer, int depth, int least_precedence) {
  auto left = read_unary(lexer, depth);
  while (left && !lexer.at(",")) {
    const auto* op = std::find_if(binary_operators.begin(), binary_operators.end(),
                                  [&lexer](const auto& row) { return lexer.at(row.text); });
    if (op == binary_operators.end() || op->precedence < least_precedence) break;
    lexer.take();
    const auto right = read_expression(lexer, depth + 1, op->precedence + 1);
    if (!right || left->kind != Kind::integer || right->kind != Kind::integer) return std::nullopt;
    if (right->bits == 0 && (op->text == "/" || op->text == "%")) return std::nullopt;
    const bool is_shift = op->text.size() == 2;  // Which takes its sign from the left alone.
    left->is_unsigned = left->is_unsigned || (right->is_unsigned && !is_shift);
    left->bits = op->apply(left->bits, right->bits, left->is_unsigned);
  }
  return left;
}

/// Adds "+4" or "-4", if that follows, to `bits`.
bool read_offset(Lexer& lexer, int depth, Bits& bits) {
  if (!lexer.at("+") && !lexer.at("-")) return true;
  const auto offset = read_expression(lexer, depth);
  if (offset) bits += offset->bits;
  return offset && offset->kind == Kind::integer;
}

bool read_operand(Lexer& lexer, int depth, bool in_call, Operand& operand);

bool read_items(Lexer& lexer, int depth, std::string_view close, Operand& operand) {
  if (lexer.accept(close)) return true;
  do {
    if (!read_operand(lexer, depth + 1, false, operand.items.emplace_back())) return false;
  } while (lexer.accept(","));
  return lexer.accept(close);
}

void read_suffix(Lexer& lexer, Operand& operand) {
  const auto first = lexer.peek();
  while (lexer.at(Token::Kind::directive) && !lexer.at_new_line()) {
    lexer.take();
    operand.suffix = lexer.since(first);
  }
}

bool read_single(Lexer& lexer, int depth, bool in_call, Operand& operand) {
  lexer.check_nesting(depth);
  if (lexer.accept("[")) {
    operand.kind = Kind::address;
    if (!read_items(lexer, depth, "]", operand)) return false;
    read_suffix(lexer, operand);
    return true;
  }
  if (lexer.at("{") || (in_call && lexer.at("("))) {
    operand.kind = lexer.take().text == "{" ? Kind::vector : Kind::list;
    return read_items(lexer, depth, operand.kind == Kind::vector ? "}" : ")", operand);
  }
  if (lexer.at("!") || lexer.at("-")) {
    auto after_sign = lexer;
    after_sign.take();
    operand.negated = after_sign.at(Token::Kind::identifier);
    if (operand.negated) lexer = after_sign;
  }
  if (!lexer.at(Token::Kind::identifier)) {
    const auto constant = read_expression(lexer, depth);
    if (!constant) return false;
    operand.kind = constant->kind;
    operand.bits = constant->bits;
    return true;
  }
  operand.kind = Kind::name;
  operand.name = lexer.take().text;
  read_suffix(lexer, operand);
  if (!lexer.accept("[")) return read_offset(lexer, depth, operand.bits);
  operand.kind = Kind::element;
  return read_items(lexer, depth, "]", operand);
}

bool read_operand(Lexer& lexer, int depth, bool in_call, Operand& operand) {
  const auto first = lexer.peek();
  if (!read_single(lexer, depth, in_call, operand)) return false;
  operand.text = lexer.since(first);
  if (!lexer.accept("|")) return true;
  Operand pair{.kind = Kind::pair};
  pair.items.push_back(std::move(operand));
  const bool read = read_operand(lexer, depth + 1, false, pair.items.emplace_back());
  pair.text = lexer.since(first);
  operand = std::move(pair);
  return read;
}

/// Passes over a value of unknown form, which the assembler will judge.
void skip_value(Lexer& lexer, std::string_view description) {
  const auto first = lexer.peek();
  for (int depth = 0; !lexer.at(";") && !lexer.at(Token::Kind::end); lexer.take()) {
    const bool closes = lexer.at(")") || lexer.at("]") || lexer.at("}");
    if (depth == 0 && (closes || lexer.at(","))) break;
    depth += lexer.at("(") || lexer.at("[") || lexer.at("{") ? 1 : closes ? -1 : 0;
  }
  if (lexer.since(first).empty()) lexer.fail_expecting(description);
}

bool read_symbol_address(Lexer& lexer, InitialValue& value) {
  value.kind = Kind::name;
  value.symbol = lexer.take().text;
  if (value.symbol == "generic" && lexer.accept("(")) {
    value.generic = true;
    value.symbol = lexer.expect(Token::Kind::identifier, "a variable").text;
    if (!lexer.accept(")")) return false;
  }
  return read_offset(lexer, 0, value.bits);
}

bool read_initial_value(Lexer& lexer, InitialValue& value) {
  if (lexer.at(Token::Kind::identifier)) return read_symbol_address(lexer, value);
  const auto constant = read_expression(lexer, 0);
  if (!constant) return false;
  if (value.mask == 0 && constant->bits != 0 && lexer.accept("(")) {
    value.mask = constant->bits;
    return read_initial_value(lexer, value) && lexer.accept(")");
  }
  value.kind = constant->kind;
  value.bits = constant->bits;
  return true;
}

/// Returns how many items the braces held.
Bits read_aggregate(Lexer& lexer, Variable& variable, std::size_t level, Bits first_index) {
  lexer.check_nesting(static_cast<int>(level));
  if (!lexer.accept("{")) {
    const auto start = lexer;
    InitialValue value{.index = first_index};
    if (!read_initial_value(lexer, value) ||
        !(lexer.at(",") || lexer.at("}") || lexer.at(";") || lexer.at_new_line())) {
      lexer = start;
      skip_value(lexer, "a value");
      value = {.index = first_index, .kind = Kind::other};
    }
    variable.initializer.push_back(value);
    return 1;
  }
  const auto& dimensions = variable.dimensions;
  Bits stride = level < dimensions.size() ? variable.lanes : 1;
  for (auto inner = level + 1; inner < dimensions.size(); ++inner) stride *= dimensions[inner];
  Bits count = 0;
  if (lexer.accept("}")) return count;
  do {
    read_aggregate(lexer, variable, level + 1, first_index + count++ * stride);
  } while (lexer.accept(","));
  lexer.expect("}");
  return count;
}

}  // namespace

Operand parse_operand(Lexer& lexer, bool in_call) {
  const auto start = lexer;
  Operand operand;
  // A whole operand at the end of a line is one: what is missing then is the semicolon.
  if (read_operand(lexer, 0, in_call, operand) &&
      (lexer.at(",") || lexer.at(";") || lexer.at_new_line())) {
    return operand;
  }
  lexer = start;
  skip_value(lexer, "an operand");
  return {.text = lexer.since(start.peek())};
}

std::uint64_t parse_integer(Lexer& lexer) {
  const auto start = lexer;
  const auto constant = read_expression(lexer, 0);
  if (!constant || constant->kind != Kind::integer) start.fail_expecting("an integer");
  return constant->bits;
}

void parse_initializer(Lexer& lexer, Variable& variable) {
  const auto count = read_aggregate(lexer, variable, 0, 0);
  if (!variable.dimensions.empty() && variable.dimensions[0] == 0) variable.dimensions[0] = count;
}

}  // namespace cukiln::detail::ptx
