#include "platform/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <array>
#include <cstdio>
#include <mutex>

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/process.hpp"

namespace cukiln::detail {
namespace {

struct LevelRow {
  LogLevel level;
  spdlog::level::level_enum spdlog_level;
  std::string_view name;
};

// In the order of LogLevel.
constexpr std::array<LevelRow, 4> levels{{
    {LogLevel::debug, spdlog::level::debug, "debug"},
    {LogLevel::info, spdlog::level::info, "info"},
    {LogLevel::warning, spdlog::level::warn, "warning"},
    {LogLevel::off, spdlog::level::off, "off"},
}};

const LevelRow& row_of(LogLevel level) {
  return levels.at(static_cast<std::size_t>(level));
}

LogLevel chosen_level(const LogOptions& options) {
  if (options.level) return *options.level;
  const auto name = environment("CUKILN_LOG");
  if (name.empty()) return options.sink ? LogLevel::info : LogLevel::off;
  for (const auto& row : levels) {
    if (row.name == name) return row.level;
  }
  fail(code::invalid_option, fmt::format("CUKILN_LOG is '{}', which is not a log level", name),
       "use debug, info, warning or off");
}

// The mutex is recursive because the host's sink may call back into cukiln.
class HostSink final : public spdlog::sinks::base_sink<std::recursive_mutex> {
 public:
  explicit HostSink(const LogOptions& options) : sink_(options.sink) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string_view text(message.payload.data(), message.payload.size());
    for (const auto& row : levels) {
      if (row.spdlog_level != message.level) continue;
      if (sink_) {
        sink_(row.level, text);
      } else {
        fmt::print(stderr, "[cukiln {}] {}\n", row.name, text);
      }
    }
  }
  void flush_() override {}

  decltype(LogOptions::sink) sink_;
};

}  // namespace

Log::Log(const LogOptions& options) {
  const auto level = chosen_level(options);
  if (level == LogLevel::off) return;
  logger_ = std::make_shared<spdlog::logger>("cukiln", std::make_shared<HostSink>(options));
  logger_->set_level(row_of(level).spdlog_level);
  logger_->set_error_handler([](const std::string&) {});  // The default one prints.
}

void Log::write(LogLevel level, std::string_view message) const {
  if (!logger_) return;
  message = trim(message);
  logger_->log(row_of(level).spdlog_level, spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace cukiln::detail
