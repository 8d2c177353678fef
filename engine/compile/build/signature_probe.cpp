#include "compile/build/signature_probe.hpp"

#include <algorithm>

#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "engine_sources.hpp"
#include "types/named_layouts.hpp"

namespace cukiln::detail {
namespace {

/// Adds what a type's name tells to `parameter`. Returns whether that is everything.
bool apply_type_name(const std::string& name, Parameter& parameter) {
  const LayoutPool pool;
  parameter.type_name = name;
  if (const auto* layout = layout_named(pool, name);
      layout != nullptr && layout->size == parameter.type.size) {
    set_layout(parameter, pool.share(*layout));
    return true;
  }
  if (name.ends_with('*') && parameter.type.size == 8) {
    parameter.type.kind = TypeKind::pointer;
    parameter.read_only = name.ends_with(" const*") || name.ends_with(" const volatile*");
  }
  parameter.layout = layout_of(parameter);
  return false;
}

/// Returns whether the names told everything.
bool apply_mangled_name(const std::string& symbol, std::vector<Parameter>& parameters) {
  const auto names = split_function(demangle(symbol)).parameters;
  if (!names || names->size() != parameters.size()) return parameters.empty();
  bool complete = true;
  for (std::size_t i = 0; i < parameters.size(); ++i)
    complete &= apply_type_name((*names)[i], parameters[i]);
  return complete;
}

/// The arguments of "name<a, b>".
std::vector<std::string> template_arguments(std::string_view text) {
  const auto open = text.find('<');
  if (open == std::string_view::npos || !text.ends_with('>')) return {};
  return split_list(text.substr(open + 1, text.size() - open - 2));
}

}  // namespace

NamedText probe_header() {
  return {"__cukiln_probe.cuh", std::string(engine_sources::signature_probe_cuh)};
}

bool is_probe(std::string_view text) {
  return contains(text, "__cukiln");
}

bool is_name_expression(std::string_view name) {
  return !name.starts_with("_Z") && name.find_first_of(";#\"\\") == std::string_view::npos &&
         !contains(name, "/*") && !contains(name, "//");
}

std::string address_expression(std::string_view name) {
  const auto function = split_function(name);
  if (!function.parameters) return "&" + function.name;
  return fmt::format("static_cast<void (*)({})>(&{})", join(*function.parameters), function.name);
}

std::string probe_expression(std::string_view address) {
  return fmt::format("&__cukiln::__probe<__cukiln::__signature<decltype({})>::__type>", address);
}

std::optional<std::vector<Parameter>> read_probe(std::string_view symbol) {
  const auto list = template_arguments(demangle(symbol));
  if (list.size() != 1) return std::nullopt;
  std::vector<Parameter> parameters;
  for (const auto& entry : template_arguments(list[0])) {
    const auto fields = template_arguments(entry);
    if (fields.size() != 7) return std::nullopt;
    const auto type_at = [&fields](std::size_t index) {
      return Type{static_cast<TypeKind>(parse_count(fields[index])),
                  static_cast<std::size_t>(parse_count(fields[index + 1]))};
    };
    parameters.push_back({.type_name = fields[0],
                          .type = type_at(1),
                          .pointee = type_at(3),
                          .read_only = fields[5] == "1"});
    if (fields[0].ends_with('&')) parameters.back().type = {TypeKind::pointer, 8};
    parameters.back().layout = layout_of(parameters.back(), parse_count(fields[6]));
  }
  return parameters;
}

void set_layout(Parameter& parameter, SharedLayout layout) {
  const bool is_pointer = layout->kind == Layout::Kind::pointer;
  parameter.type = {brief_type(*layout).kind, layout->size};
  parameter.pointee = is_pointer ? brief_type(*layout->element) : Type{};
  parameter.read_only = layout->read_only;
  parameter.layout = std::move(layout);
}

bool needs_no_probe(const Symbol& kernel) {
  auto parameters = kernel.parameters;
  return apply_mangled_name(kernel.name, parameters);
}

Signature signature_of(const Symbol& kernel, const std::vector<Parameter>* probed) {
  Signature signature{split_function(demangle(kernel.name)).name, kernel.name, kernel.parameters};
  const auto same_size = [](const Parameter& a, const Parameter& b) {
    return a.type.size == b.type.size;
  };
  if (probed == nullptr || !std::equal(probed->begin(), probed->end(), kernel.parameters.begin(),
                                       kernel.parameters.end(), same_size)) {
    apply_mangled_name(kernel.name, signature.parameters);
    return signature;
  }
  signature.parameters = *probed;
  for (std::size_t i = 0; i < probed->size(); ++i)
    signature.parameters[i].texture = kernel.parameters[i].texture;
  return signature;
}

std::string to_string(const Signature& signature) {
  std::vector<std::string> types;
  types.reserve(signature.parameters.size());
  for (const auto& parameter : signature.parameters) types.push_back(parameter.type_name);
  return fmt::format("{}({})", signature.name, join(types));
}

}  // namespace cukiln::detail
