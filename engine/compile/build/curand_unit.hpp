#pragma once

#include <optional>
#include <vector>

#include "compile/build/cuda_unit.hpp"
#include "compile/build/symbol_checks.hpp"

namespace cukiln::detail {

/// A unit that defines the functions of cuRAND's device API among `undefined`, if there are any.
///
/// cuRAND has no device library: its functions are static and inline. So each wanted symbol gets a
/// wrapper around the header's function. All 163 would take 16 s, and a few take one.
std::optional<Unit> build_curand_unit(const std::vector<Undefined>& undefined,
                                      const Options& options, CodeSettings settings,
                                      const BuildContext& context);

}  // namespace cukiln::detail
