#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

#include "cukiln/diagnostic.hpp"

namespace cukiln::detail {

[[noreturn]] inline void refuse_call(std::string message, std::string fix) {
  throw Error(
      Diagnostic{.code = "invalid-argument", .message = std::move(message), .fix = std::move(fix)});
}

}  // namespace cukiln::detail
