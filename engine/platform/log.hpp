#pragma once

#include <memory>
#include <string_view>

#include "cukiln/log.hpp"

namespace spdlog {
class logger;
}

namespace cukiln::detail {

/// A private spdlog logger. It is not registered, so the host's loggers stay as they are.
class Log {
 public:
  explicit Log(const LogOptions& options);
  bool is_on() const { return logger_ != nullptr; }
  void write(LogLevel level, std::string_view message) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;  // Null when logging is off.
};

}  // namespace cukiln::detail
