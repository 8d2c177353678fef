#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "cukiln/export.h"

namespace cukiln::inline CUKILN_RELEASE {

enum class LogLevel { debug, info, warning, off };

/// With neither field set and no CUKILN_LOG in the environment, nothing is logged.
struct LogOptions {
  /// The least level that is logged. Default: CUKILN_LOG; else `info` if there is a sink.
  std::optional<LogLevel> level{};
  /// Called for each message, by one thread at a time. Default: standard error.
  std::function<void(LogLevel, std::string_view)> sink{};
};

}  // namespace cukiln::inline CUKILN_RELEASE
