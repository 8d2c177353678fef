#include "reload/follower.hpp"

#include <algorithm>
#include <utility>

#include "compile/adapt/header_scan.hpp"
#include "platform/duration.hpp"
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
/// A quick build begins at once if the last compile took this long, and else once this one has.
constexpr auto slow_compile_time = 500ms;

}  // namespace

struct Follower::Flight {
  BuildRequest request;
  Snapshot files;  // As they were when it began.
  std::string directory = current_directory();
  Clock::time_point stop_at = never;
  /// A file may have been changed and put back while the compiler read it.
  bool disturbed = false;

  struct Build {
    std::atomic<bool> stop{false};
    std::atomic<bool> ended{false};
    Attempt attempt{};
  };
  Build full{};
  Build quick{};
  Clock::time_point start = Clock::now();
  Clock::time_point quick_at = never;

  void stop() { full.stop = quick.stop = true; }

  /// The files that the outcome holds for. A failed compile may not have reached them all.
  Snapshot seen(const Attempt& attempt, const Snapshot& sources) const {
    auto seen = sources;
    seen.complete_from({attempt.dependencies, directory});
    if (attempt.image) return seen;
    seen.complete_from(files);
    if (attempt.dependencies.answers().empty())
      seen.complete_from({scan_headers(request), directory});
    return seen;
  }

  Reload outcome(const Attempt& attempt) const {
    return {request.source.name(), attempt.image,
            attempt.image ? attempt.image->warnings() : attempt.diagnostics};
  }
};

Follower::Follower(const Recipe& recipe, EditCompiler& compiler)
    : compiler_(compiler), request_(recipe), reported_(request_.files()) {
  if (!recipe.result) return;
  reported_.complete_from({recipe.result->dependencies, recipe.directory});
  if (!recipe.result->image) return;
  for (const auto& stage : recipe.result->image->times)
    last_compile_time_ += duration_of(stage.milliseconds / 1000);
}

std::shared_ptr<Follower::Flight> Follower::prepare(Snapshot files) {
  std::vector<Diagnostic> loss;
  try {
    request_.refresh();
  } catch (const Error& error) {
    loss = error.diagnostics();
  }
  std::shared_ptr<Flight> flight(new Flight{request_.request(), std::move(files)});
  flight->full.ended = !loss.empty();
  flight->full.attempt.diagnostics = std::move(loss);
  return flight;
}

std::optional<Reload> Follower::catch_up() {
  auto files = reported_.retaken();
  if (files == reported_) return std::nullopt;
  const auto flight = prepare(std::move(files));
  auto& full = flight->full;
  if (!full.ended) full.attempt = compiler_.attempt(flight->request, Tier::full, full.stop);
  reported_ = flight->seen(full.attempt, request_.files());
  return flight->outcome(full.attempt);
}

Future<Reload> Follower::hand_in(std::optional<std::string> text) {
  const std::lock_guard lock(mutex_);
  return inbox_.handed_in.emplace_back(HandedIn{{}, std::move(text)}).promise.future();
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
  if (flight_to_stop_) flight_to_stop_->stop();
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
  withdraw_cancelled();
  if (flight_ && flight_->full.ended) land(*events);
  if (flight_ && flight_->quick.ended.exchange(false)) land_quick();
  if (flight_) tend_flight();
  if (!flight_ && due_ <= Clock::now()) examine(events);
  if (!flight_) return due_;
  if (flight_->quick_at <= Clock::now()) take_off(events, Tier::quick);
  return flight_->full.ended ? Clock::now() : std::min({due_, flight_->stop_at, flight_->quick_at});
}

void Follower::read_inbox() {
  std::unique_lock lock(mutex_);
  auto inbox = std::exchange(inbox_, {});
  lock.unlock();
  for (auto& outcome : inbox.posts) tell(outcome, nullptr);
  for (auto& next : inbox.handed_in) {
    if (next.text) {
      try {
        request_.refresh();  // Or an earlier save would win over this text.
      } catch (const Error&) {
      }
      next.replaced = request_.source().content();
      request_.replace_text(*next.text);
    }
    handed_in_.push_back(std::move(next));
    overtake_flight(overtaken_time);
  }
}

void Follower::withdraw_cancelled() {
  for (; !handed_in_.empty() && handed_in_.back().promise.is_cancelled(); handed_in_.pop_back()) {
    const auto& last = handed_in_.back();
    if (last.text == request_.source().content()) request_.replace_text(last.replaced);
    overtake_flight({});
  }
}

void Follower::overtake_flight(Clock::duration time_left) {
  due_ = Clock::now();
  if (!flight_) return;
  flight_->disturbed = true;
  flight_->stop_at = std::min(flight_->stop_at, due_ + time_left);
}

void Follower::examine(const std::shared_ptr<FileEvents>& events) {
  due_ = never;
  being_written_.clear();
  paths_.clear();  // The same paths may lead elsewhere now.
  watch(*events, {});
  auto files = reported_.retaken();
  if (handed_in_.empty() && files.has_lost_from(reported_)) {
    lost_since_ = std::min(lost_since_, Clock::now());
    due_ = lost_since_ + half_saved_time;
    if (Clock::now() < due_) return;
    due_ = never;
  }
  lost_since_ = never;
  if (handed_in_.empty() && !owes_full_build_ && files == reported_) return;

  flight_ = prepare(std::move(files));
  if (flight_->full.ended) return;
  if (has_quick_tier_) flight_->quick_at = flight_->start + slow_compile_time;
  if (has_quick_tier_ && last_compile_time_ >= slow_compile_time) take_off(events, Tier::quick);
  take_off(events, Tier::full);
  // The compile may run away in a header that is not being watched yet.
  flight_->files.complete_from({scan_headers(flight_->request), flight_->directory});
  watch(*events, flight_->files);
}

void Follower::take_off(const std::shared_ptr<FileEvents>& events, Tier tier) {
  if (tier == Tier::quick) flight_->quick_at = never;
  const std::lock_guard lock(mutex_);
  if (stopped_) return;  // The compiler may be on its way out.
  flight_to_stop_ = flight_;
  compiler_.run_later([flight = flight_, tier, events, &compiler = compiler_] {
    auto& build = tier == Tier::full ? flight->full : flight->quick;
    build.attempt = compiler.attempt(flight->request, tier, build.stop);
    build.ended = true;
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
    flight.stop();
  }
}

void Follower::land(FileEvents& events) {
  const auto flight = std::exchange(flight_, nullptr);
  const auto& full = flight->full;
  flight->quick.stop = true;
  if (!full.stop && !flight->disturbed) {
    if (full.attempt.image && full.attempt.image->cache() != CacheUse::hit)
      last_compile_time_ = Clock::now() - flight->start;
    auto seen = flight->seen(full.attempt, request_.files());
    watch(events, seen);
    if (seen.retaken() == seen && commit()) {
      reported_ = std::move(seen);
      return conclude(flight->outcome(full.attempt));
    }
  }
  if (due_ == never) due_ = Clock::now();
}

// A failure is left to the full build to report, as it may be the quick one's alone.
void Follower::land_quick() {
  const auto& quick = flight_->quick;
  if (quick.stop || flight_->disturbed || !quick.attempt.image) return;
  const auto seen = flight_->seen(quick.attempt, request_.files());
  if (seen.retaken() != seen || !commit()) return;
  auto outcome = flight_->outcome(quick.attempt);
  // Without its recipe, no module that loads it takes its options for the full build's.
  outcome.image = Image(shared_data_of(*quick.attempt.image));
  outcome.quick = owes_full_build_ = true;
  tell(outcome, &request_.source());
}

bool Follower::commit() {
  return handed_in_.empty() || handed_in_.back().promise.commit();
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
  owes_full_build_ = false;
  for (auto& waiting : std::exchange(handed_in_, {})) waiting.promise.set_value(outcome);
}

void Follower::tell(Reload& outcome, const Source* source) {
  const std::lock_guard lock(telling_);
  const auto listener = listener_;  // It may stop this follower.
  if (listener) listener(outcome, source, source != nullptr && !handed_in_.empty());
}

}  // namespace cukiln::detail
