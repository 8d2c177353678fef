#include "platform/log.hpp"

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <deque>
#include <mutex>
#include <utility>

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/fork.hpp"
#include "platform/host_call.hpp"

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

/// One thread at a time is in the host's sink, and with no lock, as the sink may wait for a thread
/// that logs. The others leave their messages to that one.
class HostSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit HostSink(const LogOptions& options) : sink_(options.sink) {}

 private:
  struct Backlog {
    std::mutex mutex;
    std::deque<std::pair<const LevelRow*, std::string>> messages;
    bool is_attended = false;
  };

  void sink_it_(const spdlog::details::log_msg& message) override {
    const auto* level = std::find_if(levels.begin(), levels.end(), [&message](const LevelRow& row) {
      return row.spdlog_level == message.level;
    });
    auto& backlog = backlog_.get();
    std::unique_lock lock(backlog.mutex);
    backlog.messages.emplace_back(level, fmt::to_string(message.payload));
    if (std::exchange(backlog.is_attended, true)) return;
    while (!backlog.messages.empty()) {
      const auto [row, text] = std::move(backlog.messages.front());
      backlog.messages.pop_front();
      lock.unlock();
      deliver(*row, text);
      lock.lock();
    }
    backlog.is_attended = false;
  }
  void flush_() override {}

  void deliver(const LevelRow& row, std::string_view text) const try {
    const HostCall call;
    if (sink_) return sink_(row.level, text);
    fmt::print(stderr, "[cukiln {}] {}\n", row.name, text);
  } catch (...) {  // A message that is lost must not fail a compile.
  }

  decltype(LogOptions::sink) sink_;
  PerProcess<Backlog> backlog_;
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
  const auto logger = logger_;  // The sink may end what owns this.
  logger->log(row_of(level).spdlog_level, spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace cukiln::detail
