#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "diagnostics/report.hpp"
#include "toolkit/architecture.hpp"

/// The syntax tree of a PTX module.
///
/// The parser knows PTX's grammar and not its instruction set, so an instruction from a later
/// release parses like any other. Every string_view points into `Module::text`: a rewriter splices
/// its changes between the pieces and leaves the rest byte for byte as it was.
namespace cukiln::detail::ptx {

struct Position {
  int line = 0;
  int column = 0;
};

struct Operand {
  enum class Kind {
    name,     ///< A register, label or symbol, plus the offset `bits`.
    integer,  ///< Constant expressions are folded.
    float32,  ///< 0f3F800000
    float64,  ///< 0d3FF0000000000000, 1.0
    address,  ///< [items]
    element,  ///< name[items]
    vector,   ///< {items}
    list,     ///< (items), in a call
    pair,     ///< item|item
    other,    ///< A form that the parser does not know: only `text` is set.
  };

  Kind kind = Kind::other;
  bool negated = false;  ///< !%p or -%r
  std::string_view name{};
  std::string_view suffix{};  ///< ".x" of %tid.x
  std::uint64_t bits = 0;
  std::vector<Operand> items{};
  std::string_view text{};
};

struct Instruction {
  Position position{};
  std::string_view guard{};  ///< The predicate after '@', if any.
  bool guard_negated = false;
  std::string_view opcode{};
  std::vector<std::string_view> modifiers{};  ///< ".global", ".f32"
  std::vector<Operand> operands{};
  std::string_view text{};  ///< From the guard to the semicolon.
};

inline bool has_modifier(const Instruction& instruction, std::string_view modifier) {
  const auto& all = instruction.modifiers;
  return std::find(all.begin(), all.end(), modifier) != all.end();
}

enum class Linkage { internal, visible, weak, external };

/// One element of an initializer.
struct InitialValue {
  std::uint64_t index = 0;  ///< In the flattened array.
  Operand::Kind kind = Operand::Kind::integer;
  bool generic = false;    ///< generic(symbol)
  std::uint64_t bits = 0;  ///< The value, or the offset from `symbol`.
  std::uint64_t mask = 0;  ///< If not 0, the byte of the value to take: 0xFF00(symbol).
  std::string_view symbol{};
};

/// A variable, register or parameter.
struct Variable {
  Position position{};
  Linkage linkage = Linkage::internal;
  std::string_view space{};  ///< ".global", ".reg", ".param"
  std::string_view type{};   ///< ".f32"
  std::string_view name{};
  std::uint64_t alignment = 0;              ///< 0 if none is given.
  std::uint64_t lanes = 1;                  ///< 4 for .v4
  std::uint64_t registers = 0;              ///< 8 for %r<8>
  std::vector<std::uint64_t> dimensions{};  ///< 0 for [] with no initializer.
  bool is_pointer = false;                  ///< .ptr
  std::vector<InitialValue> initializer{};

  /// In bytes; 0 if it is unsized or opaque.
  std::uint64_t size() const;
};

struct Label {
  Position position{};
  std::string_view name{};
};

/// .maxntid, .pragma, .callprototype, .alias and the like.
struct Directive {
  Position position{};
  std::string_view name{};
  std::vector<std::string_view> tokens{};  ///< Its arguments, without commas.
  std::string_view text{};
};

/// A brace that opens or closes a scope inside a body.
struct Scope {
  bool opens = false;
};

using Statement = std::variant<Instruction, Variable, Label, Directive, Scope>;

struct Function {
  Position position{};
  Linkage linkage = Linkage::internal;
  bool is_kernel = false;
  bool defined = false;
  std::string_view name{};
  std::vector<Variable> results{};
  std::vector<Variable> parameters{};
  std::vector<Directive> directives{};
  std::vector<Statement> body{};
  std::string_view parameter_list{};  ///< With its parentheses; without any, empty at its place.
  std::string_view body_text{};       ///< With its braces.
  std::string_view text{};
};

struct Header {
  Version version{};
  Position version_position{};
  Architecture target{};
  Position target_position{};
  int address_size = 64;  ///< What the 64-bit assembler assumes.
  Position address_size_position{};
};

/// Debug directives (.file, .loc, .section) are left out: see LineTable.
struct Module {
  std::string name{};
  std::shared_ptr<const std::string> text{};
  Header header{};
  std::vector<Variable> variables{};
  std::vector<Function> functions{};
  std::vector<Directive> directives{};

  Place place(Position position) const {
    return place_in(name, *text, position.line, position.column);
  }
};

/// The bytes of a fundamental type such as ".f32"; 0 for any other.
std::uint64_t size_of_type(std::string_view type);

/// Braces, brackets and operators may nest this deep.
inline constexpr int max_nesting = 256;

/// Both throw `invalid-ptx` at the first syntax error. `parse_header` stops after .version, .target
/// and .address_size, which explain more than a syntax error in PTX that is too new.
Module parse(std::string name, std::string text);
Module parse_header(std::string name, std::string text);

}  // namespace cukiln::detail::ptx
