#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <future>
#include <mutex>
#include <utility>

#include "cli/commands.hpp"
#include "cli/restart.hpp"
#include "cli/status.hpp"

namespace cukiln::cli {
namespace {

/// How long a run may go on after the next save. Then it is taken to hang.
constexpr auto overtaken_run_time = std::chrono::seconds(1);

/// Holds the latest edit that has not been run yet.
class Mailbox {
 public:
  void put(const Reload& edit) {
    const std::lock_guard lock(mutex_);
    edit_ = edit;
    filled_.notify_one();
  }
  Reload take() {
    std::unique_lock lock(mutex_);
    filled_.wait(lock, [this] { return edit_.has_value(); });
    return *std::exchange(edit_, std::nullopt);
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::optional<Reload> edit_;
};

class Reruns {
 public:
  Reruns(const Request& request, const CompileStep& step, const Engine& engine, Report blank,
         std::FILE* out)
      : request_(request), step_(step), engine_(engine), blank_(std::move(blank)), out_(out) {}

  /// Returns without waiting for the kernel.
  void start(const Reload& edit) {
    const bool hangs =
        run_.valid() && run_.wait_for(overtaken_run_time) == std::future_status::timeout;
    // What the edit is for the device says nothing of another target.
    if (!edit.image && request_.arch.empty()) {
      auto report = blank_;
      report.diagnostics = edit.diagnostics;
      return show(report);
    }
    if (hangs || is_device_lost_) restart();
    run_ = std::async(std::launch::async, [this, image = edit.image] { run(image); });
  }

 private:
  void run(const std::optional<Image>& image) {
    auto report = blank_;
    attempt(report, [&] {
      const RunStep launch(request_);
      launch.run(engine_,
                 request_.arch.empty() ? step_.deliver(*image, report)
                                       : CompileStep(request_).run(nullptr, report),
                 report);
    });
    Report ignored;
    is_device_lost_ = attempt(ignored, [this] { engine_.synchronize(); }) != done;
    show(report);
  }

  void show(const Report& report) {
    const std::lock_guard lock(printing_);
    std::fflush(stdout);  // What the kernel printed.
    print(report, out_);
    if (std::fflush(out_) != 0) give_up("cukiln: cannot write the output");
    if (!report.json) fmt::print(stderr, "cukiln: watching {}\n", request_.file);
  }

  [[noreturn]] void restart() {
    const std::lock_guard lock(printing_);
    restart_with(request_.words, out_);
  }

  [[noreturn]] static void give_up(const char* message) {
    std::perror(message);
    std::_Exit(wrong_input);
  }

  const Request& request_;
  const CompileStep& step_;
  const Engine& engine_;
  const Report blank_;
  std::FILE* const out_;
  std::mutex printing_;
  std::atomic<bool> is_device_lost_{false};
  std::future<void> run_;
};

}  // namespace

void watch_command(const Request& request, Report& report, std::FILE* out) {
  reap_earlier_workers();
  const RunStep checked(request);
  const CompileStep step(request);
  const auto engine = open_engine(request, report);
  Reruns reruns(request, step, engine, report, out);
  Mailbox mailbox;
  const auto watch = engine.watch(step.source(), step.options(),
                                  [&mailbox](const Reload& edit) { mailbox.put(edit); });
  for (;;) reruns.start(mailbox.take());
}

}  // namespace cukiln::cli
