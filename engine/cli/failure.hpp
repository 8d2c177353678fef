#pragma once

#include <string>
#include <utility>

#include "cukiln/diagnostic.hpp"
#include "diagnostics/refusal.hpp"

namespace cukiln::cli {

/// The command line is wrong in itself: exit status 2.
[[noreturn]] inline void fail_usage(std::string message, std::string fix) {
  throw Error(
      Diagnostic{.code = "invalid-option", .message = std::move(message), .fix = std::move(fix)});
}

/// An argument does not suit the kernel: exit status 1.
using detail::refuse_call;

[[noreturn]] inline void fail_file(std::string path, std::string message, std::string fix) {
  throw Error(Diagnostic{.code = "file-error",
                         .message = std::move(message),
                         .file = std::move(path),
                         .fix = std::move(fix)});
}

}  // namespace cukiln::cli
