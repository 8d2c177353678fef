#pragma once

#include <cstddef>
#include <vector>

#include "compile/build/unit.hpp"

namespace cukiln::detail {

/// Lists the kernels and variables of the first `own` units in `image`, which has its cubin. The
/// others are libraries.
void describe_contents(const std::vector<Unit>& units, std::size_t own, ImageData& image);

}  // namespace cukiln::detail
