#include "image/signatures.hpp"

#include <algorithm>

#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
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

}  // namespace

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
