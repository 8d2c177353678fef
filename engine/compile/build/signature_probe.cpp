#include "compile/build/signature_probe.hpp"

#include <fmt/core.h>

#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "engine_sources.hpp"
#include "types/named_layouts.hpp"

namespace cukiln::detail {
namespace {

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

}  // namespace cukiln::detail
