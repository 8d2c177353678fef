#pragma once

#include "compile/request/request.hpp"

namespace cukiln::detail {

/// The user's headers that a request names, as far as can be told without a compiler. It stands in
/// for the dependencies of a compile that does not come to an end.
Dependencies scan_headers(const BuildRequest& request);

}  // namespace cukiln::detail
