#pragma once

#include <string>
#include <utility>

#include "cukiln/diagnostic.hpp"

namespace cukiln::detail {

/// Throws `invalid-argument`, by the public API alone.
[[noreturn]] inline void refuse_call(std::string message, std::string fix) {
  throw Error(
      Diagnostic{.code = "invalid-argument", .message = std::move(message), .fix = std::move(fix)});
}

}  // namespace cukiln::detail
