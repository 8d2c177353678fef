#include "compile/build/unit_types.hpp"

#include <algorithm>

#include "compile/build/signature_probe.hpp"
#include "compile/build/symbol_checks.hpp"
#include "compile/request/tool_options.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "image/signatures.hpp"
#include "image/symbol_names.hpp"
#include "types/named_layouts.hpp"

namespace cukiln::detail {
namespace {

bool is_users_declaration(const Symbol& symbol) {
  return symbol.kind == Symbol::Kind::function && symbol.linkage == ptx::Linkage::external &&
         !is_provided_by_driver(symbol) && !is_device_runtime_symbol(symbol.name);
}

/// Whether it has, or points to, a struct whose members are not known.
bool has_opaque_part(const Parameter& parameter) {
  const auto* layout = parameter.layout.get();
  if (layout->kind == Layout::Kind::pointer) layout = layout->element;
  return layout->kind == Layout::Kind::opaque ||
         (layout->kind == Layout::Kind::pointer && layout->element->name == "void") ||
         contains(parameter.type_name, "[");
}

bool lacks_types(const Symbol& kernel, const Unit& unit) {
  const auto probed = unit.probed.find(demangle(kernel.name));
  return probed == unit.probed.end()
             ? !needs_no_probe(kernel)
             : std::any_of(probed->second.begin(), probed->second.end(), has_opaque_part);
}

/// Debugging information has no alignments, so they are taken from what was known before.
SharedLayout with_alignment(const LayoutPool& pool, const Layout& layout, const Layout& known) {
  const bool is_pointer = layout.kind == Layout::Kind::pointer && known.element != nullptr;
  const auto& value = is_pointer ? *layout.element : layout;
  const auto alignment = (is_pointer ? *known.element : known).alignment;
  if (value.members.empty() || alignment == 0) return pool.share(layout);
  auto& aligned = pool.add(value);
  aligned.alignment = alignment;
  return pool.share(is_pointer ? pool.pointer_to(aligned, layout.read_only) : aligned);
}

void adopt_parameters(const DebugTypes& types, const FunctionType& type, const Symbol& kernel,
                      Unit& unit) {
  const auto name = demangle(kernel.name);
  const auto probed = unit.probed.find(name);
  const bool was_probed = probed != unit.probed.end();
  auto parameters = signature_of(kernel, was_probed ? &probed->second : nullptr).parameters;
  if (parameters.size() != type.parameters.size()) return;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    auto& parameter = parameters[i];
    const auto& layout = *type.parameters[i];
    if (layout.size != parameter.type.size) return;
    if (was_probed) {
      if (has_opaque_part(parameter))
        parameter.layout = with_alignment(types.pool, layout, *parameter.layout);
      continue;
    }
    if (parameter.type_name.starts_with('.')) parameter.type_name = layout.name;
    set_layout(parameter, type.parameters[i]);
  }
  unit.probed[name] = std::move(parameters);
}

void adopt_variable(const DebugTypes& types, const VariableType& type, Symbol& variable) {
  if (type.layout->size != variable.size) return;  // The optimizer has made another of it.
  // A variable may be aligned further than its type.
  const bool is_natural = natural_alignment(*type.layout) == variable.alignment;
  variable.layout =
      with_alignment(types.pool, *type.layout, {.alignment = is_natural ? variable.alignment : 0});
  variable.is_const = type.is_const;
}

}  // namespace

void mark_unused_constants(Unit& unit) {
  std::set<std::string_view> used;
  for (const auto& symbol : unit.symbols) {
    if (!symbol.uses) return;  // It is machine code.
    for (const auto& use : *symbol.uses) used.insert(use.name);
  }
  for (auto& symbol : unit.symbols) {
    if (symbol.space != ".global" || symbol.size > 8 || used.contains(symbol.name)) continue;
    const auto name = demangle(symbol.name);
    symbol.is_const = name.starts_with("cute::") || name.starts_with("cutlass::");
  }
}

bool needs_debug_types(const Unit& unit, bool is_linked) {
  return std::any_of(unit.symbols.begin(), unit.symbols.end(), [&](const Symbol& symbol) {
    if (symbol.kind == Symbol::Kind::kernel) return symbol.defined && lacks_types(symbol, unit);
    if (symbol.kind == Symbol::Kind::function)
      return is_users_declaration(symbol) ||
             (is_linked && symbol.linkage != ptx::Linkage::internal && symbol.defined);
    return !symbol.is_const && is_users_variable(symbol) && !is_local_static(symbol.name) &&
           symbol.layout->kind != Layout::Kind::floating;
  });
}

bool likely_needs_debug_types(const SourceFiles& program, bool is_linked) {
  Words classes{"complex"};
  Words in_kernel_headings;
  for (const auto& file : program.files()) {
    const auto& code = file.outline.code;
    for (const auto& declaration : file.declarations) {
      const auto first = code.begin() + declaration.first;
      const auto end = code.begin() + declaration.body.value_or(declaration.end);
      const auto has = [&](std::string_view words) {
        return std::any_of(first, end,
                           [words](const auto& token) { return is_listed(token.text, words); });
      };
      if (declaration.kind == Declaration::Kind::variable && !declaration.parent &&
          has("__device__ __constant__") && (has("[ *") || !has("float double")))
        return true;
      if (declaration.kind == Declaration::Kind::type && has("struct class union"))
        classes.insert(declaration.names.begin(), declaration.names.end());
      if (declaration.kind != Declaration::Kind::function || !declaration.markers.kernel) continue;
      std::for_each(first, end, [&](const auto& token) { in_kernel_headings.insert(token.text); });
    }
  }
  return in_kernel_headings.empty()
             ? is_linked
             : std::any_of(in_kernel_headings.begin(), in_kernel_headings.end(),
                           [&classes](auto word) {
                             return classes.contains(word) || word.starts_with("curandState");
                           });
}

void ask_for_debug_types(NvrtcInput& input) {
  auto& arguments = input.arguments;
  if (!remove_debugging_options(arguments))  // The source must not be able to tell.
    arguments.emplace_back("-U__CUDACC_DEBUG__");
  // Without the last, which is not documented, a struct that is only pointed to has no members.
  arguments.insert(arguments.end(), {"-G", "-w", "-Xcudafe=--no_remove_unneeded_entities"});
}

std::vector<DeclarationProbe> declaration_probes(const Unit& unit,
                                                 const std::set<std::string>& namespaces) {
  constexpr std::size_t most_namespaces = 64;
  std::vector<DeclarationProbe> probes;
  const auto add = [&probes](const Symbol& symbol, const std::string& address) {
    if (!is_name_expression(address)) return;
    probes.push_back(
        {symbol.name, fmt::format("&__cukiln::__typed<decltype({}), {}>", address, probes.size())});
  };
  for (const auto& symbol : unit.symbols) {
    if (!is_users_declaration(symbol)) continue;
    const auto [name, parameters] = split_function(demangle(symbol.name));
    if (parameters) {
      add(symbol, fmt::format("__cukiln::__taking<{}>::__pick(&{})", join(*parameters), name));
      continue;
    }
    add(symbol, "&" + name);
    if (namespaces.size() > most_namespaces) continue;
    for (const auto& scope : namespaces) add(symbol, "&" + scope + name);
  }
  return probes;
}

void adopt_debug_types(const DebugTypes& types, const std::map<std::string, std::string>& declared,
                       Unit& unit) {
  for (auto& symbol : unit.symbols) {
    const auto probe = declared.find(symbol.name);
    const auto name = demangle(probe != declared.end() ? probe->second : symbol.name);
    if (symbol.kind == Symbol::Kind::variable) {
      if (const auto type = types.variables.find(name); type != types.variables.end())
        adopt_variable(types, type->second, symbol);
    } else if (const auto type = types.functions.find(name); type != types.functions.end()) {
      symbol.type = type->second;
      if (symbol.kind == Symbol::Kind::kernel) adopt_parameters(types, type->second, symbol, unit);
    }
  }
}

}  // namespace cukiln::detail
