#include "compile/signatures.hpp"

#include <algorithm>
#include <array>

#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "engine_sources.hpp"

namespace cukiln::detail {
namespace {

struct BuiltinType {
  std::string_view name;  // As the demangler spells it.
  Type type;
};

constexpr std::array<BuiltinType, 15> builtin_types{{
    {"void", {}},
    {"bool", {TypeKind::boolean, 1}},
    {"char", {TypeKind::integer, 1}},
    {"signed char", {TypeKind::signed_integer, 1}},
    {"short", {TypeKind::signed_integer, 2}},
    {"int", {TypeKind::signed_integer, 4}},
    {"long", {TypeKind::signed_integer, 8}},
    {"long long", {TypeKind::signed_integer, 8}},
    {"unsigned char", {TypeKind::unsigned_integer, 1}},
    {"unsigned short", {TypeKind::unsigned_integer, 2}},
    {"unsigned int", {TypeKind::unsigned_integer, 4}},
    {"unsigned long", {TypeKind::unsigned_integer, 8}},
    {"unsigned long long", {TypeKind::unsigned_integer, 8}},
    {"float", {TypeKind::floating, 4}},
    {"double", {TypeKind::floating, 8}},
}};

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

/// Adds what a type's name tells to `parameter`. Returns whether that is everything.
bool apply_type_name(const std::string& name, Parameter& parameter) {
  std::string_view base = name;
  const bool is_pointer = remove_suffix(base, "*");
  remove_suffix(base, " volatile");
  parameter.read_only = remove_suffix(base, " const") && is_pointer;
  parameter.type_name = name;
  if (is_pointer) parameter.type.kind = TypeKind::pointer;
  for (const auto& builtin : builtin_types) {
    if (builtin.name != base) continue;
    if (is_pointer) parameter.pointee = builtin.type;
    if (!is_pointer) parameter.type.kind = builtin.type.kind;
    return true;
  }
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
    if (fields.size() != 6) return std::nullopt;
    const auto type_at = [&fields](std::size_t index) {
      return Type{static_cast<TypeKind>(parse_count(fields[index])),
                  static_cast<std::size_t>(parse_count(fields[index + 1]))};
    };
    parameters.push_back({.type_name = fields[0],
                          .type = type_at(1),
                          .pointee = type_at(3),
                          .read_only = fields[5] == "1"});
    if (fields[0].ends_with('&')) parameters.back().type = {TypeKind::pointer, 8};
  }
  return parameters;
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
