#include "ptx/symbols.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "platform/digest.hpp"
#include "types/named_layouts.hpp"

namespace cukiln::detail {

SharedLayout layout_of_bytes(std::size_t size) {
  const LayoutPool pool;
  return pool.share(layout_of(pool, {TypeKind::unknown, size}, fmt::format(".b8[{}]", size)));
}

std::string prototype_text(const std::vector<std::uint64_t>& parameters,
                           const std::vector<std::uint64_t>& results) {
  return fmt::format("({}) -> {}", fmt::join(parameters, ", "),
                     results.empty() ? "nothing" : fmt::format("{}", fmt::join(results, ", ")));
}

namespace ptx {
namespace {

using Names = std::set<std::string_view>;

Type type_of_variable(const Variable& variable) {
  const auto size = variable.size();
  if (!variable.dimensions.empty() || variable.lanes > 1) return {TypeKind::structure, size};
  if (variable.is_pointer) return {TypeKind::pointer, size};
  if (variable.type == ".f32" || variable.type == ".f64") return {TypeKind::floating, size};
  const bool integer = size > 0 && (variable.type[1] == 'u' || variable.type[1] == 's');
  return {integer ? TypeKind::integer : TypeKind::unknown, size};
}

/// Compilers declare a struct as an array of bits or integers, so those tell nothing.
SharedLayout layout_of_variable(const LayoutPool& pool, const Variable& variable) {
  const auto type = type_of_variable(variable);
  const auto size = size_of_type(variable.type);
  const bool is_float = is_listed(variable.type, ".f16 .f32 .f64");
  if (type.kind == TypeKind::structure && !is_float) return layout_of_bytes(type.size);
  const auto& element =
      layout_of(pool, is_float ? Type{TypeKind::floating, size} : type, std::string(variable.type));
  return pool.share(type.kind == TypeKind::structure ? pool.array_of(element, type.size / size)
                                                     : element);
}

FunctionType type_of_function(const LayoutPool& pool, const Function& function) {
  FunctionType type{function.results.size() == 1 ? layout_of_variable(pool, function.results[0])
                                                 : layout_of_bytes(0)};
  for (const auto& parameter : function.parameters)
    type.parameters.push_back(layout_of_variable(pool, parameter));
  return type;
}

Initializer initializer_of(const Variable& variable) {
  std::string values;
  bool has_addresses = false;
  for (const auto& value : variable.initializer) {
    const auto symbol = value.symbol;
    if (value.bits == 0 && symbol.empty()) continue;
    const std::array numbers{value.index * size_of_type(variable.type), value.bits, value.mask};
    values.append(reinterpret_cast<const char*>(numbers.data()), sizeof(numbers));
    has_addresses = has_addresses || !symbol.empty();
    // Other edits renumber the strings, and change the mangling of what is static.
    if (!symbol.starts_with('$') && !symbol.starts_with("__unnamed")) values += demangle(symbol);
  }
  return {values.empty() ? "" : digest_of(values), has_addresses};
}

std::string prototype_of(const Function& function) {
  const auto sizes = [](const std::vector<Variable>& list) {
    std::vector<std::uint64_t> bytes;
    bytes.reserve(list.size());
    for (const auto& variable : list) bytes.push_back(variable.size());
    return bytes;
  };
  return prototype_text(sizes(function.parameters), sizes(function.results));
}

/// The parameters that go from ld.param straight into a texture instruction.
Names texture_parameters(const Function& kernel) {
  Names textures;
  std::map<std::string_view, std::string_view> parameter_in_register;
  for (const auto& statement : kernel.body) {
    const auto* instruction = std::get_if<Instruction>(&statement);
    if (instruction == nullptr || instruction->operands.size() < 2) continue;
    const auto destination = instruction->operands[0].name;
    const auto& address = instruction->operands[1].items;
    const auto source = address.empty() ? std::string_view{} : address[0].name;
    if (instruction->opcode == "tex" || instruction->opcode == "tld4" ||
        instruction->opcode == "txq") {
      const auto found = parameter_in_register.find(source);
      if (found != parameter_in_register.end()) textures.insert(found->second);
    } else if (instruction->opcode == "ld" && contains(instruction->text, "ld.param")) {
      parameter_in_register[destination] = source;
    } else {
      parameter_in_register.erase(destination);
    }
  }
  return textures;
}

std::vector<Parameter> parameters_of(const Function& kernel) {
  const auto textures = texture_parameters(kernel);
  std::vector<Parameter> parameters;
  for (const auto& variable : kernel.parameters) {
    const auto type = type_of_variable(variable);
    auto name = type.kind == TypeKind::structure ? fmt::format(".b8[{}]", type.size)
                                                 : std::string(variable.type);
    parameters.push_back(
        {.type_name = std::move(name),
         .type = type,
         .texture = type.kind != TypeKind::structure && textures.contains(variable.name)});
    parameters.back().layout = layout_of(parameters.back());
  }
  return parameters;
}

/// Gathers the first mention of each name that the module declares.
class UseCollector {
 public:
  explicit UseCollector(const Names& declared) : declared_(declared) {}

  void add(std::string_view name, Position position) {
    if (declared_.contains(name) && seen_.insert(name).second)
      uses.push_back({std::string(name), position});
  }
  void add(const Operand& operand, Position position) {
    add(operand.name, position);
    for (const auto& item : operand.items) add(item, position);
  }
  void add(const Variable& variable) {
    for (const auto& value : variable.initializer) {
      if (!value.symbol.empty()) add(value.symbol, variable.position);
    }
  }
  void add(const Function& function) {
    for (const auto& statement : function.body) {
      if (const auto* instruction = std::get_if<Instruction>(&statement)) {
        for (const auto& operand : instruction->operands) add(operand, instruction->position);
      } else if (const auto* variable = std::get_if<Variable>(&statement)) {
        add(*variable);
      }
    }
  }

  std::vector<Symbol::Use> uses;

 private:
  const Names& declared_;
  Names seen_;
};

}  // namespace

std::vector<Symbol> symbols_of(const Module& module) {
  Names declared;
  for (const auto& function : module.functions) declared.insert(function.name);
  for (const auto& variable : module.variables) declared.insert(variable.name);
  std::map<std::string_view, std::string_view> aliases;
  for (const auto& directive : module.directives) {
    if (directive.name == ".alias" && directive.tokens.size() == 2) {
      aliases[directive.tokens[0]] = directive.tokens[1];
    }
  }

  const LayoutPool pool;
  std::vector<Symbol> symbols;
  for (const auto& function : module.functions) {
    UseCollector collector(declared);
    collector.add(function);
    const auto alias = aliases.find(function.name);
    if (alias != aliases.end()) collector.add(alias->second, function.position);
    symbols.push_back(
        {.name = std::string(function.name),
         .kind = function.is_kernel ? Symbol::Kind::kernel : Symbol::Kind::function,
         .linkage = function.linkage,
         .defined = function.defined || alias != aliases.end(),
         .position = function.position,
         .prototype = prototype_of(function),
         .parameters = function.is_kernel ? parameters_of(function) : std::vector<Parameter>{},
         .required_block = declared_extent(function, ".reqntid"),
         .type = type_of_function(pool, function),
         .block_use = block_use_of(function),
         .parameter_use = function.is_kernel ? parameter_use_of(function) : ParameterUse{},
         .uses = std::move(collector.uses)});
  }
  for (const auto& variable : module.variables) {
    UseCollector collector(declared);
    collector.add(variable);
    symbols.push_back({.name = std::string(variable.name),
                       .kind = Symbol::Kind::variable,
                       .linkage = variable.linkage,
                       .defined = variable.linkage != Linkage::external,
                       .position = variable.position,
                       .space = std::string(variable.space),
                       .size = variable.size(),
                       .alignment = variable.alignment,
                       .layout = layout_of_variable(pool, variable),
                       .initializer = initializer_of(variable),
                       .uses = std::move(collector.uses)});
  }
  return symbols;
}

}  // namespace ptx
std::array<std::uint32_t, 3> declared_extent(const ptx::Function& kernel, std::string_view name) {
  std::array<std::uint32_t, 3> extent{};
  for (const auto& directive : kernel.directives) {
    for (std::size_t i = 0; directive.name == name && i < extent.size(); ++i)
      extent[i] = i < directive.tokens.size() ? parse_count(directive.tokens[i]) : 1;
  }
  return extent;
}

}  // namespace cukiln::detail
