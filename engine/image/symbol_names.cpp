#include "image/symbol_names.hpp"

#include <algorithm>
#include <array>

#include "diagnostics/names.hpp"

namespace cukiln::detail {

bool is_toolkit_variable(const std::string& name) {
  constexpr std::array prefixes{"__cudart_",
                                "__nv_",
                                "__cr_",
                                "__unnamed_",
                                "__const_",
                                "cuda::",
                                "nv::target::",
                                "thrust::",
                                "cooperative_groups::",
                                "cub::",
                                "std::",
                                "vtable for",
                                "precalc_xorwow_",
                                "mrg32k3aM",
                                "VTT for",
                                "construction vtable for"};
  return !name.starts_with("__nv_static_") &&
         std::any_of(prefixes.begin(), prefixes.end(),
                     [&name](const char* prefix) { return name.starts_with(prefix); });
}

bool is_users_variable(const Symbol& symbol) {
  return symbol.kind == Symbol::Kind::variable && symbol.space != ".shared" &&
         !symbol.name.starts_with('$') && !is_probe(symbol.name) &&
         !is_toolkit_variable(demangle(symbol.name));
}

}  // namespace cukiln::detail
