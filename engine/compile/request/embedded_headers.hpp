#pragma once

#include "cukiln/options.hpp"

namespace cukiln::detail {

/// Adds to `options.headers` those that `source` and the linked units carry and may include. The
/// others stay out, so an edit to one of them is no miss and no reload. A header that is there
/// already keeps its name. Throws if two that are carried differ under one name.
void adopt_carried_headers(const Source& source, Options& options);

}  // namespace cukiln::detail
