#include "service/workers/pool.hpp"

#include <algorithm>
#include <utility>

#include "platform/duration.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "service/workers/explain_failure.hpp"

namespace cukiln::detail {
namespace {

constexpr std::chrono::milliseconds short_stay = std::chrono::seconds(5);
/// A pause this long suggests that the burst of compiles is over.
constexpr std::chrono::milliseconds lull{200};

}  // namespace

Pool::Pool(WorkerOptions options)
    : options_(std::move(options)),
      own_seats_(options_.count),
      seats_(options_.count.value_or(0) > 0 ? own_seats_ : Seats::of_process()) {}

Pool::~Pool() {
  std::list<Hand> leaving;
  {
    const std::lock_guard lock(mutex_);
    leaving.swap(idle_);
    changed_.notify_all();
  }
  if (tender_.joinable()) tender_.join();
}

BuildResult Pool::compile(const ToolSettings& tools, const BuildRequest& request,
                          std::string_view encoded, const std::atomic<bool>* stop) {
  const std::lock_guard seat(seats_);
  if (stop != nullptr && *stop) throw Stopped{};
  struct Loan {
    Pool& pool;
    Hand hand;
    ~Loan() { pool.give_back(std::move(hand)); }
  } loan{*this, take(request.source.name())};

  for (;;) {
    auto hand = std::exchange(loan.hand, {});  // An exception ends this worker.
    const bool is_fresh = !hand.worker;
    if (is_fresh) hand.worker = std::make_unique<Worker>(options_);
    try {
      auto report = hand.worker->compile({tools, current_directory()}, encoded,
                                         request.options.find_header, stop);
      hand.precompiled = report.precompiled;
      if (report.had_heavy_headers) hand.topic = request.source.name();
      if (!hand.worker->is_bloated()) loan.hand = std::move(hand);
      return std::move(report.result);
    } catch (const Breakdown& breakdown) {
      // A used worker may have been killed while idle, or be the worse for an earlier compile.
      if (is_fresh || breakdown.kind != Breakdown::Kind::death)
        return BuildResult::of(explain_breakdown(breakdown, request, options_));
    }
  }
}

Pool::Hand Pool::take(const std::string& topic) {
  const std::lock_guard lock(mutex_);
  ++busy_;
  // The headers of an edited source are worth waiting for. Those of another source are not.
  const auto rank = [&topic](const Hand& hand) {
    if (hand.precompiled != Precompiled::nothing && hand.topic == topic) return 0;
    if (hand.worker->is_precompiling()) return 3;
    return hand.precompiled == Precompiled::something ? 1 : 2;
  };
  const auto best = std::min_element(idle_.begin(), idle_.end(),
                                     [&rank](auto& a, auto& b) { return rank(a) < rank(b); });
  if (best == idle_.end() || (rank(*best) == 3 && busy_ + idle_.size() <= seats_.count()))
    return {};
  auto hand = std::move(*best);
  idle_.erase(best);
  return hand;
}

void Pool::give_back(Hand hand) {
  const std::lock_guard lock(mutex_);
  --busy_;
  changed_.notify_all();
  if (!hand.worker) return;
  if (!tending_) {
    if (tender_.joinable()) tender_.join();
    try {
      tender_ = background_thread([this] { tend(); });
    } catch (const std::system_error&) {
      return;  // With nobody to end it later, it ends now.
    }
    tending_ = true;
  }
  hand.idle_since = Worker::Clock::now();
  idle_.push_front(std::move(hand));
}

Worker::Clock::time_point Pool::end_of(const Hand& hand) const {
  const auto stay = duration_of(options_.idle_seconds);
  return hand.idle_since +
         (hand.precompiled == Precompiled::nothing ? std::min(stay, short_stay) : stay);
}

// After a batch every worker has a plan, mostly the same. One is enough.
void Pool::start_precompiling() {
  bool is_first = true;
  for (auto& hand : idle_) {
    if (hand.precompiled != Precompiled::planned) continue;
    if (is_first) hand.worker->precompile();
    hand.precompiled =
        std::exchange(is_first, false) ? Precompiled::something : Precompiled::nothing;
  }
}

void Pool::tend() {
  std::unique_lock lock(mutex_);
  while (!idle_.empty()) {
    const auto now = Worker::Clock::now();
    const auto first_to_go = std::min_element(
        idle_.begin(), idle_.end(), [this](auto& a, auto& b) { return end_of(a) < end_of(b); });
    const auto end = end_of(*first_to_go);
    const auto quiet = idle_.front().idle_since + lull;
    if (end <= now) {
      auto leaving = std::move(first_to_go->worker);
      idle_.erase(first_to_go);
      lock.unlock();
      leaving.reset();
      lock.lock();
    } else if (busy_ == 0 && now < quiet) {
      changed_.wait_until(lock, std::min(end, quiet));
    } else {
      if (busy_ == 0) start_precompiling();
      changed_.wait_until(lock, std::min(end, now + short_stay));
    }
  }
  tending_ = false;
}

}  // namespace cukiln::detail
