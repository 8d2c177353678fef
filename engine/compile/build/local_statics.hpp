#pragma once

#include <string_view>

#include "compile/adapt/source_files.hpp"
#include "compile/build/unit.hpp"

namespace cukiln::detail {

/// Whether a symbol is that of a static variable in a function.
inline bool is_local_static(std::string_view symbol) {
  return symbol.starts_with("_ZZ");
}

/// The debugging information leaves out the static variables of functions. So that a reload can
/// tell whether the type of one has changed, its layout gets a digest of what declares it as its
/// `format`.
void name_local_static_types(const Program& program, Unit& unit);

}  // namespace cukiln::detail
