#pragma once

#include <string>
#include <string_view>

#include "ptx/symbols.hpp"

/// What a symbol's name tells of whose it is.
namespace cukiln::detail {

/// Whether a name is one of those through which cukiln asks the compiler for types.
inline bool is_probe(std::string_view name) {
  return name.find("__cukiln") != std::string_view::npos;
}

/// Whether a symbol is that of a static variable in a function.
inline bool is_local_static(std::string_view symbol) {
  return symbol.starts_with("_ZZ");
}

/// Whether a variable is one of the tables and tags in CUDA's own headers, which nothing writes.
bool is_toolkit_variable(const std::string& name);
/// A global or constant variable that is neither one of those nor made by the compiler.
bool is_users_variable(const Symbol& symbol);

}  // namespace cukiln::detail
