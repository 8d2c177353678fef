#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "cukiln/reload.hpp"
#include "platform/file_events.hpp"
#include "platform/promise.hpp"
#include "reload/live_request.hpp"
#include "service/edit_compiler.hpp"

namespace cukiln::detail {

/// Compiles one request again whenever its files have changed, one compile at a time. An outcome is
/// passed on only if the files are still as it saw them, so the last save wins.
class Follower {
 public:
  using Clock = std::chrono::steady_clock;
  /// May turn an outcome into a refusal. `source` has the text that was compiled, and is null for
  /// an outcome that was posted. `is_awaited` is whether a future gets it too.
  using Listener = std::function<void(Reload& outcome, const Source* source, bool is_awaited)>;

  Follower(const Recipe& recipe, EditCompiler& compiler);

  // Before the watcher has it.
  bool has_files() const { return !reported_.empty(); }
  /// Compiles on this thread if the files are no longer those of the recipe.
  std::optional<Reload> catch_up();
  void listen(Listener listener) { listener_ = std::move(listener); }
  /// The listener then hears of a slow edit twice, first of its quick build.
  void use_quick_tier() { has_quick_tier_ = true; }

  // For any thread. The watcher must be woken afterwards.
  /// Without a text, it compiles the files as they are.
  Future<Reload> hand_in(std::optional<std::string> text);
  void post(Reload outcome);
  /// No call of the listener is in progress afterwards, unless this is called from one.
  void stop();

  // For the watcher's thread.
  void hear(const FileEvents::Event& event);
  /// Looks for changes that sent no event.
  void poll();
  /// Does what is due, and returns when there will be more.
  Clock::time_point step(const std::shared_ptr<FileEvents>& events);
  const std::set<FileEvents::Entry>& entries() const { return entries_; }
  bool has_stopped() const { return stopped_; }

 private:
  static constexpr auto never = Clock::time_point::max();

  struct Flight;
  struct HandedIn {
    Promise<Reload> promise;
    std::optional<std::string> text;
    std::string replaced{};  // The text to go back to, should it be cancelled.
  };
  struct Inbox {
    std::vector<HandedIn> handed_in;
    std::vector<Reload> posts;
  };

  void read_inbox();
  void examine(const std::shared_ptr<FileEvents>& events);
  std::shared_ptr<Flight> prepare(Snapshot files);
  void withdraw_cancelled();
  void overtake_flight(Clock::duration time_left);
  void take_off(const std::shared_ptr<FileEvents>& events, Tier tier);
  void land_quick();
  /// Returns whether the last text that was handed in can no longer be cancelled.
  bool commit();
  void tend_flight();
  void land(FileEvents& events);
  void watch(FileEvents& events, const Snapshot& also);
  void conclude(Reload outcome);
  void tell(Reload& outcome, const Source* source);

  EditCompiler& compiler_;
  LiveRequest request_;
  Snapshot reported_;  // The files behind the last outcome.
  std::shared_ptr<Flight> flight_;
  std::vector<HandedIn> handed_in_;  // While there are any, a compile is wanted.
  bool has_quick_tier_ = false;
  bool owes_full_build_ = false;  // The listener has last heard of a quick one.
  Clock::duration last_compile_time_{};

  std::set<std::string> paths_;
  std::set<FileEvents::Entry> entries_;
  std::set<FileEvents::Entry> being_written_;
  Clock::time_point due_{};  // When to look at the files.
  Clock::time_point lost_since_ = never;

  std::mutex mutex_;
  Inbox inbox_;
  std::shared_ptr<Flight> flight_to_stop_;

  std::recursive_mutex telling_;
  Listener listener_;
  std::atomic<bool> stopped_{false};
};

}  // namespace cukiln::detail
