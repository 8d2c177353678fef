#pragma once

#include "compile/adapt/source_files.hpp"
#include "compile/build/unit.hpp"

namespace cukiln::detail {

/// The debugging information leaves out the static variables of functions. So that a reload can
/// tell whether the type of one has changed, its layout gets a digest of what declares it as its
/// `format`.
void name_local_static_types(const SourceFiles& program, Unit& unit);

}  // namespace cukiln::detail
