#include <algorithm>
#include <array>

#include "diagnostics/text.hpp"
#include "ptx/lexer.hpp"
#include "ptx/module.hpp"
#include "ptx/operands.hpp"

namespace cukiln::detail::ptx {
namespace {

using TokenKind = Token::Kind;

bool at_state_space(const Lexer& lexer) {
  constexpr std::array<std::string_view, 8> spaces{".reg",   ".sreg",  ".const",  ".global",
                                                   ".local", ".param", ".shared", ".tex"};
  const auto word = lexer.peek().text;
  return std::find(spaces.begin(), spaces.end(), word.substr(0, word.find(':'))) != spaces.end();
}

Version read_version(Lexer& lexer) {
  const auto text = lexer.peek().text;
  const auto dot = std::min(text.find('.'), text.size());
  const Version version{parse_count(text.substr(0, dot)),
                        parse_count(text.substr(std::min(dot + 1, text.size())))};
  if (version.major == 0 || version.major > 999 || dot == text.size()) {
    lexer.fail_expecting("a version such as 8.0");
  }
  lexer.take();
  return version;
}

Header read_header(Lexer& lexer) {
  Header header;
  if (!lexer.accept(".version")) {
    lexer.fail_at(lexer.peek().position,
                  lexer.at(TokenKind::end) ? "the PTX is empty" : "PTX must begin with .version",
                  "start with '.version 8.0', '.target sm_75' and '.address_size 64'; if this is "
                  "CUDA source, end its name in .cu");
  }
  header.version_position = lexer.peek().position;
  header.version = read_version(lexer);
  lexer.expect(".target");
  do {
    const auto word = lexer.expect(TokenKind::identifier, "an architecture such as sm_75");
    const auto architecture = parse_architecture(word.text);
    if (architecture || header.target_position.line == 0) header.target_position = word.position;
    if (architecture) header.target = *architecture;
  } while (lexer.accept(","));
  if (header.target.number == 0) {
    lexer.fail_at(header.target_position, ".target names no architecture", "write it like sm_75");
  }
  if (lexer.accept(".address_size")) {
    header.address_size_position = lexer.peek().position;
    header.address_size = parse_count(lexer.expect(TokenKind::number, "64").text);
  }
  return header;
}

void skip_group(Lexer& lexer, std::string_view open, std::string_view close) {
  lexer.expect(open);
  for (int depth = 1; depth > 0; lexer.take()) {
    if (lexer.at(TokenKind::end)) lexer.expect(close);
    depth += lexer.at(open) ? 1 : lexer.at(close) ? -1 : 0;
  }
}

/// These end without a semicolon, and inline assembly may put an instruction on the same line.
bool skip_debug_directive(Lexer& lexer) {
  if (lexer.accept(".section")) {
    lexer.take();
    skip_group(lexer, "{", "}");
    return true;
  }
  if (!lexer.accept(".loc") && !lexer.accept(".file")) return false;
  for (;;) {
    if (lexer.accept("function_name")) lexer.take();
    if (!lexer.at(TokenKind::number) && !lexer.at(TokenKind::string) && !lexer.at(",") &&
        !lexer.at("+") && !lexer.at("inlined_at")) {
      return true;
    }
    lexer.take();
  }
}

/// A directive up to its semicolon or, after a function's parameters, up to its last number.
Directive read_directive(Lexer& lexer, bool on_function) {
  const auto first = lexer.take();
  Directive directive{.position = first.position, .name = first.text};
  const bool has_semicolon = !on_function || first.text == ".pragma";
  while (has_semicolon ? !lexer.accept(";") : lexer.at(TokenKind::number) || lexer.at(",")) {
    if (lexer.at(TokenKind::end)) lexer.expect(";");
    if (!lexer.accept(",")) directive.tokens.push_back(lexer.take().text);
  }
  directive.text = lexer.since(first);
  return directive;
}

Linkage read_linkage(Lexer& lexer) {
  if (lexer.accept(".visible")) return Linkage::visible;
  if (lexer.accept(".weak") || lexer.accept(".common")) return Linkage::weak;
  return lexer.accept(".extern") ? Linkage::external : Linkage::internal;
}

void refuse_dot_after(const Token& name, const Lexer& lexer) {
  if (!lexer.at(TokenKind::directive) ||
      lexer.peek().text.data() != name.text.data() + name.text.size())
    return;
  auto whole = std::string(name.text);
  for (auto ahead = lexer; ahead.at(TokenKind::directive) &&
                           ahead.peek().text.data() == name.text.data() + whole.size();)
    whole += ahead.take().text;
  auto renamed = whole;
  std::replace(renamed.begin(), renamed.end(), '.', '_');
  lexer.fail_at(lexer.peek().position, fmt::format("a name cannot hold a dot, as '{}' does", whole),
                fmt::format("call it '{}', here and wherever it is used", renamed));
}

Token read_name(Lexer& lexer, std::string_view description) {
  const auto name = lexer.expect(TokenKind::identifier, description);
  refuse_dot_after(name, lexer);
  return name;
}

/// Everything before the name: ".param .align 8 .b8".
Variable read_qualifiers(Lexer& lexer) {
  Variable variable;
  variable.space = lexer.take().text;
  while (lexer.at(TokenKind::directive)) {
    const auto word = lexer.take().text;
    if (word == ".align") {
      const auto alignment = parse_integer(lexer);
      if (!variable.is_pointer) variable.alignment = alignment;  // Else it is the pointee's.
    } else if (word == ".attribute") {
      skip_group(lexer, "(", ")");
    } else if (word == ".ptr") {
      variable.is_pointer = true;
    } else if (word == ".v2" || word == ".v4" || word == ".v8") {
      variable.lanes = static_cast<std::uint64_t>(word[2] - '0');
    } else if (variable.type.empty()) {
      variable.type = word;
    }
  }
  if (variable.type.empty()) lexer.fail_expecting("a type such as .u32");
  return variable;
}

Variable read_declarator(Lexer& lexer, Variable variable) {
  const auto name = read_name(lexer, "a name");
  variable.name = name.text;
  variable.position = name.position;
  if (lexer.accept("<")) {
    variable.registers = parse_integer(lexer);
    lexer.expect(">");
  }
  while (lexer.accept("[")) {
    variable.dimensions.push_back(lexer.at("]") ? 0 : parse_integer(lexer));
    lexer.check_nesting(static_cast<int>(variable.dimensions.size()));
    lexer.expect("]");
  }
  if (lexer.accept("=")) parse_initializer(lexer, variable);
  return variable;
}

template <class List>
void read_declaration(Lexer& lexer, Linkage linkage, List& list) {
  auto qualifiers = read_qualifiers(lexer);
  qualifiers.linkage = linkage;
  do {
    list.emplace_back(read_declarator(lexer, qualifiers));
  } while (lexer.accept(","));
  lexer.expect(";");
}

std::vector<Variable> read_parameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept("(") || lexer.accept(")")) return parameters;
  do {
    if (!at_state_space(lexer)) lexer.fail_expecting("a parameter");
    parameters.push_back(read_declarator(lexer, read_qualifiers(lexer)));
  } while (lexer.accept(","));
  if (!lexer.accept(")")) lexer.fail_expecting("a comma or ')'");
  return parameters;
}

Statement read_instruction_or_label(Lexer& lexer) {
  const auto first = lexer.peek();
  Instruction instruction{.position = first.position};
  if (lexer.accept("@")) {
    instruction.guard_negated = lexer.accept("!");
    instruction.guard = lexer.expect(TokenKind::identifier, "a predicate").text;
  }
  instruction.opcode = lexer.expect(TokenKind::identifier, "an instruction or '}'").text;
  if (instruction.guard.empty() && lexer.accept(":")) return Label{first.position, first.text};
  const auto after_opcode = lexer;
  while (lexer.at(TokenKind::directive) && !lexer.at(".loc")) {
    instruction.modifiers.push_back(lexer.take().text);
  }
  if (lexer.at(":")) refuse_dot_after(first, after_opcode);
  if (!lexer.at(";") && !lexer.at("}") && !lexer.at(".loc")) {
    do {
      instruction.operands.push_back(parse_operand(lexer, instruction.opcode == "call"));
    } while (lexer.accept(","));
  }
  lexer.expect(";");
  instruction.text = lexer.since(first);
  return instruction;
}

std::vector<Statement> read_body(Lexer& lexer) {
  std::vector<Statement> body;
  for (int depth = 1;;) {
    if (lexer.accept("{")) {
      lexer.check_nesting(++depth);
      body.emplace_back(Scope{true});
    } else if (lexer.accept("}")) {
      if (--depth == 0) return body;
      body.emplace_back(Scope{false});
    } else if (lexer.accept(";") || skip_debug_directive(lexer)) {
      continue;
    } else if (const auto linkage = read_linkage(lexer); at_state_space(lexer)) {
      read_declaration(lexer, linkage, body);
    } else if (lexer.at(".entry") || (lexer.at(".func") && linkage != Linkage::external)) {
      lexer.fail_at(lexer.peek().position, "a function begins inside another",
                    "close the function before it with '}'");
    } else if (lexer.at(TokenKind::directive)) {
      body.emplace_back(read_directive(lexer, false));
    } else {
      body.push_back(read_instruction_or_label(lexer));
    }
  }
}

Function read_function(Lexer& lexer, const Token& first, Linkage linkage) {
  Function function{.position = first.position, .linkage = linkage};
  function.is_kernel = lexer.take().text == ".entry";
  if (lexer.accept(".attribute")) skip_group(lexer, "(", ")");
  if (!function.is_kernel) function.results = read_parameters(lexer);
  function.name = read_name(lexer, "the function's name").text;
  const auto list = lexer.peek();
  function.parameters = read_parameters(lexer);
  function.parameter_list =
      list.text == "(" ? lexer.since(list) : function.name.substr(function.name.size());
  // A prototype's semicolon is optional, so stop at whatever begins the next declaration.
  const auto at_declaration = [&lexer] {
    auto ahead = lexer;
    return read_linkage(ahead) != Linkage::internal || at_state_space(lexer) || lexer.at(".func") ||
           lexer.at(".entry") || lexer.at(".file");
  };
  while (lexer.at(TokenKind::directive) && !at_declaration()) {
    function.directives.push_back(read_directive(lexer, true));
  }
  const auto brace = lexer.peek();
  function.defined = lexer.accept("{");
  if (function.defined) {
    function.body = read_body(lexer);
    function.body_text = lexer.since(brace);
  } else if (!lexer.accept(";") && !at_declaration()) {
    lexer.fail_expecting("'{' or ';'");
  }
  function.text = lexer.since(first);
  return function;
}

Module empty_module(std::string name, std::string text) {
  return {.name = std::move(name), .text = std::make_shared<const std::string>(std::move(text))};
}

}  // namespace

std::uint64_t size_of_type(std::string_view type) {
  const auto digits = type.find_first_of("123456789");
  if (digits == std::string_view::npos) return 0;
  const auto times = std::min(type.find('x', digits), type.size());  // .f16x2
  const std::uint64_t lanes = times < type.size() ? parse_count(type.substr(times + 1)) : 1;
  return lanes * parse_count(type.substr(digits, times - digits)) / 8;
}

std::uint64_t Variable::size() const {
  auto bytes = size_of_type(type) * lanes;
  for (const auto dimension : dimensions) bytes *= dimension;
  return bytes;
}

Module parse_header(std::string name, std::string text) {
  auto module = empty_module(std::move(name), std::move(text));
  Lexer lexer(module);
  module.header = read_header(lexer);
  return module;
}

Module parse(std::string name, std::string text) {
  auto module = empty_module(std::move(name), std::move(text));
  Lexer lexer(module);
  module.header = read_header(lexer);
  while (!lexer.at(TokenKind::end)) {
    if (lexer.accept(";") || skip_debug_directive(lexer)) continue;
    const auto first = lexer.peek();
    const auto linkage = read_linkage(lexer);
    if (lexer.at(".entry") || lexer.at(".func")) {
      module.functions.push_back(read_function(lexer, first, linkage));
    } else if (at_state_space(lexer)) {
      read_declaration(lexer, linkage, module.variables);
    } else if (lexer.accept(".target")) {  // A later one may raise the architecture.
      const auto word = lexer.expect(TokenKind::identifier, "an architecture");
      module.header.target = parse_architecture(word.text).value_or(module.header.target);
      module.header.target_position = word.position;
      while (lexer.accept(",")) lexer.take();
    } else if (lexer.at(".version") || lexer.at(".address_size")) {
      lexer.fail_at(first.position, fmt::format("{} belongs at the top, once", lexer.peek().text),
                    "to combine modules, link them (Options::link, or --link FILE)");
    } else if (lexer.at(TokenKind::directive)) {
      module.directives.push_back(read_directive(lexer, false));
    } else {
      lexer.fail_expecting("a function or a variable");
    }
  }
  return module;
}

}  // namespace cukiln::detail::ptx
