#include "reload/follower.hpp"

#include <algorithm>
#include <utility>

#include "compile/adapt/header_scan.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

using namespace std::chrono_literals;

/// The events of one save, or of one checkout, come closer together than this.
constexpr auto settle_time = 5ms;
/// A poll may have caught a save in the middle, and no event will tell of its end.
constexpr auto blind_settle_time = 50ms;
/// How long a file may stay open for writing, missing or empty before that counts as the edit.
constexpr auto half_saved_time = 500ms;
/// How long an overtaken compile may go on. Stopping it costs its worker's precompiled headers.
constexpr auto overtaken_time = 250ms;

}  // namespace

struct Follower::Flight {
  BuildRequest request;
  Snapshot files;  // As they were when it began.
  std::string directory = current_directory();
  Clock::time_point stop_at = never;
  /// A file may have been changed and put back while the compiler read it.
  bool disturbed = false;

  std::atomic<bool> stop{false};
  std::atomic<bool> ended{false};
  Attempt attempt{};

  /// The files that the outcome holds for. A failed compile may not have reached them all.
  Snapshot seen(const Snapshot& sources) const {
    auto seen = sources;
    seen.complete_from({attempt.dependencies, directory});
    if (attempt.image) return seen;
    seen.complete_from(files);
    if (attempt.dependencies.answers().empty())
      seen.complete_from({scan_headers(request), directory});
    return seen;
  }

  Reload outcome() const {
    return {request.source.name(), attempt.image,
            attempt.image ? attempt.image->warnings() : attempt.diagnostics};
  }
};

Follower::Follower(const Recipe& recipe, EditCompiler& compiler)
    : compiler_(compiler), request_(recipe), reported_(request_.files()) {
  if (recipe.result) reported_.complete_from({recipe.result->dependencies, recipe.directory});
}

std::shared_ptr<Follower::Flight> Follower::prepare(Snapshot files) {
  std::vector<Diagnostic> loss;
  try {
    request_.refresh();
  } catch (const Error& error) {
    loss = error.diagnostics();
  }
  std::shared_ptr<Flight> flight(new Flight{request_.request(), std::move(files)});
  flight->ended = !loss.empty();
  flight->attempt.diagnostics = std::move(loss);
  return flight;
}

std::optional<Reload> Follower::catch_up() {
  auto files = reported_.retaken();
  if (files == reported_) return std::nullopt;
  const auto flight = prepare(std::move(files));
  if (!flight->ended) flight->attempt = compiler_.attempt(flight->request, flight->stop);
  reported_ = flight->seen(request_.files());
  return flight->outcome();
}

std::future<Reload> Follower::hand_in(std::optional<std::string> text) {
  const std::lock_guard lock(mutex_);
  if (text) inbox_.text = std::move(text);
  return inbox_.promises.emplace_back().get_future();
}

void Follower::post(Reload outcome) {
  const std::lock_guard lock(mutex_);
  inbox_.posts.push_back(std::move(outcome));
}

void Follower::stop() {
  Listener listener;
  {
    const std::lock_guard lock(telling_);
    stopped_ = true;
    listener.swap(listener_);
  }
  const std::lock_guard lock(mutex_);
  if (stop_flight_) *stop_flight_ = true;
}

void Follower::hear(const FileEvents::Event& event) {
  const auto& [directory, name] = event.entry;
  const auto next = entries_.lower_bound(event.entry);
  const bool concerns_us = directory < 0 || (next != entries_.end() && next->first == directory &&
                                             (name.empty() || next->second == name));
  if (!concerns_us) return;
  if (event.is_unfinished) {
    being_written_.insert(event.entry);
  } else {
    being_written_.erase(event.entry);
  }
  due_ = Clock::now() + (being_written_.empty() ? settle_time : half_saved_time);
  if (flight_) flight_->disturbed = true;
}

void Follower::poll() {
  const auto& files = flight_ ? flight_->files : reported_;
  if (due_ == never && files.retaken() != files) due_ = Clock::now() + blind_settle_time;
}

Follower::Clock::time_point Follower::step(const std::shared_ptr<FileEvents>& events) {
  read_inbox();
  if (flight_ && flight_->ended) land(*events);
  if (flight_) tend_flight();
  if (!flight_ && due_ <= Clock::now()) examine(events);
  if (!flight_) return due_;
  return flight_->ended ? Clock::now() : std::min(due_, flight_->stop_at);
}

void Follower::read_inbox() {
  std::unique_lock lock(mutex_);
  auto inbox = std::exchange(inbox_, {});
  lock.unlock();
  for (auto& outcome : inbox.posts) tell(outcome, nullptr);
  if (inbox.promises.empty()) return;
  if (inbox.text) {
    try {
      request_.refresh();  // Or an earlier save would win over this text.
    } catch (const Error&) {
    }
    request_.replace_text(std::move(*inbox.text));
  }
  std::move(inbox.promises.begin(), inbox.promises.end(), std::back_inserter(promises_));
  due_ = Clock::now();
  if (!flight_) return;
  flight_->disturbed = true;
  flight_->stop_at = std::min(flight_->stop_at, due_ + overtaken_time);
}

void Follower::examine(const std::shared_ptr<FileEvents>& events) {
  due_ = never;
  being_written_.clear();
  paths_.clear();  // The same paths may lead elsewhere now.
  watch(*events, {});
  auto files = reported_.retaken();
  if (promises_.empty() && files.has_lost_from(reported_)) {
    lost_since_ = std::min(lost_since_, Clock::now());
    due_ = lost_since_ + half_saved_time;
    if (Clock::now() < due_) return;
    due_ = never;
  }
  lost_since_ = never;
  if (promises_.empty() && files == reported_) return;

  flight_ = prepare(std::move(files));
  if (flight_->ended) return;
  take_off(events);
  // The compile may run away in a header that is not being watched yet.
  flight_->files.complete_from({scan_headers(flight_->request), flight_->directory});
  watch(*events, flight_->files);
}

void Follower::take_off(const std::shared_ptr<FileEvents>& events) {
  const std::lock_guard lock(mutex_);
  if (stopped_) return;  // The compiler may be on its way out.
  stop_flight_ = {flight_, &flight_->stop};
  compiler_.run_later([flight = flight_, events, &compiler = compiler_] {
    flight->attempt = compiler.attempt(flight->request, flight->stop);
    flight->ended = true;
    events->wake();
  });
}

void Follower::tend_flight() {
  auto& flight = *flight_;
  const auto now = Clock::now();
  if (due_ <= now) {
    due_ = never;
    if (flight.files.retaken() != flight.files)
      flight.stop_at = std::min(flight.stop_at, now + overtaken_time);
  }
  if (flight.stop_at <= now) {
    flight.stop_at = never;
    flight.stop = true;
  }
}

void Follower::land(FileEvents& events) {
  const auto flight = std::exchange(flight_, nullptr);
  if (!flight->stop && !flight->disturbed) {
    auto seen = flight->seen(request_.files());
    watch(events, seen);
    if (seen.retaken() == seen) {
      reported_ = std::move(seen);
      return conclude(flight->outcome());
    }
  }
  if (due_ == never) due_ = Clock::now();
}

void Follower::watch(FileEvents& events, const Snapshot& also) {
  auto paths = also.paths();
  paths.merge(reported_.paths());
  if (paths == paths_) return;
  paths_ = std::move(paths);
  entries_ = events.watch(paths_);
}

void Follower::conclude(Reload outcome) {
  tell(outcome, &request_.source());
  for (auto& promise : std::exchange(promises_, {})) promise.set_value(outcome);
}

void Follower::tell(Reload& outcome, const Source* source) {
  const std::lock_guard lock(telling_);
  const auto listener = listener_;  // It may stop this follower.
  if (listener) listener(outcome, source, source != nullptr && !promises_.empty());
}

}  // namespace cukiln::detail
