#pragma once

#include <string_view>

namespace cukiln::detail {

/// A digest of cukiln's own source code. A worker or a cache entry of another build is of no use.
std::string_view build_id();

}  // namespace cukiln::detail
