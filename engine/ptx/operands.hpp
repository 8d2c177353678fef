#pragma once

#include <cstdint>

#include "ptx/lexer.hpp"
#include "ptx/module.hpp"

/// The part of the parser that reads values: operands, constants and initializers.
namespace cukiln::detail::ptx {

/// One operand, up to the comma or semicolon. In a call, parentheses hold a list.
Operand parse_operand(Lexer& lexer, bool in_call);
/// A constant integer expression, or a syntax error.
std::uint64_t parse_integer(Lexer& lexer);
/// What follows '=' in the declaration of `variable`. Sizes an array declared with [].
void parse_initializer(Lexer& lexer, Variable& variable);

}  // namespace cukiln::detail::ptx
