#include "service/workers/pool.hpp"

#include <algorithm>
#include <cstdio>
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

WorkerPool::WorkerPool(WorkerOptions options, WorkerProgram program,
                       std::optional<CachePlaces> headers)
    : options_(std::move(options)),
      program_(std::move(program)),
      headers_(std::move(headers)),
      own_limit_(options_.count),
      limit_(options_.count.value_or(0) > 0 ? own_limit_ : ConcurrencyLimit::of_process()) {}

WorkerPool::~WorkerPool() {
  std::list<Slot> leaving;
  {
    const std::lock_guard lock(mutex_);
    leaving.swap(idle_);
    changed_.notify_all();
  }
  if (idle_watcher_.joinable()) idle_watcher_.join();
}

BuildResult WorkerPool::compile(const ToolSettings& tools, const BuildRequest& request,
                                std::string_view encoded, const CompileControl& control) {
  limit_.lock(control);
  const std::lock_guard place(limit_, std::adopt_lock);
  struct Loan {
    WorkerPool& pool;
    Slot slot;
    ~Loan() { pool.give_back(std::move(slot)); }
  } loan{*this, take(request.source.name())};

  WorkOrder order{tools, current_directory(), headers_,
                  duration_of(options_.timeout_seconds).count(), options_.memory_bytes};
  for (;;) {
    auto slot = std::exchange(loan.slot, {});  // An exception ends this worker.
    const bool is_fresh = !slot.worker;
    if (is_fresh) slot.worker = std::make_unique<Worker>(program_, control);
    try {
      auto report = slot.worker->compile(order, encoded, request.options.find_header, control);
      slot.precompiled = report.precompiled;
      if (report.had_heavy_headers) slot.heavy_source = request.source.name();
      // With more left over, a later compile could reach the limit for that.
      if (order.memory_bytes == 0 || slot.worker->resident_bytes() <= order.memory_bytes / 2)
        loan.slot = std::move(slot);
      return std::move(report.result);
    } catch (const WorkerFailure& failure) {
      if (failure.headers) {  // One may have been cut short while it was in use.
        for (const auto& path : *failure.headers) std::remove(path.c_str());
        order.headers.reset();
        continue;
      }
      // A used worker may have been killed while idle, or be the worse for an earlier compile.
      if (is_fresh || failure.kind != WorkerFailure::Kind::death)
        return BuildResult::of(explain_worker_failure(failure, request, options_));
    }
  }
}

WorkerPool::Slot WorkerPool::take(const std::string& heavy_source) {
  const std::lock_guard lock(mutex_);
  ++busy_;
  // The headers of an edited source are worth waiting for. Those of another source are not.
  const auto rank = [&heavy_source](const Slot& slot) {
    if (slot.precompiled != Precompiled::nothing && slot.heavy_source == heavy_source) return 0;
    if (slot.worker->is_precompiling()) return 3;
    return slot.precompiled == Precompiled::something ? 1 : 2;
  };
  const auto best = std::min_element(idle_.begin(), idle_.end(),
                                     [&rank](auto& a, auto& b) { return rank(a) < rank(b); });
  if (best == idle_.end() || (rank(*best) == 3 && busy_ + idle_.size() <= limit_.count()))
    return {};
  auto slot = std::move(*best);
  idle_.erase(best);
  return slot;
}

void WorkerPool::give_back(Slot slot) {
  const std::lock_guard lock(mutex_);
  --busy_;
  changed_.notify_all();
  if (!slot.worker) return;
  if (!is_watching_) {
    if (idle_watcher_.joinable()) idle_watcher_.join();
    try {
      idle_watcher_ = background_thread([this] { watch_idle(); });
    } catch (const std::system_error&) {
      return;  // With nobody to end it later, it ends now.
    }
    is_watching_ = true;
  }
  slot.idle_since = Worker::Clock::now();
  idle_.push_front(std::move(slot));
}

Worker::Clock::time_point WorkerPool::end_of(const Slot& slot) const {
  const auto stay = duration_of(options_.idle_seconds);
  return slot.idle_since +
         (slot.precompiled == Precompiled::nothing ? std::min(stay, short_stay) : stay);
}

// After a batch every worker has a plan, mostly the same. One is enough.
void WorkerPool::start_precompiling() {
  bool is_first = true;
  for (auto& slot : idle_) {
    if (slot.precompiled != Precompiled::planned) continue;
    if (is_first) slot.worker->precompile();
    slot.precompiled =
        std::exchange(is_first, false) ? Precompiled::something : Precompiled::nothing;
  }
}

void WorkerPool::watch_idle() {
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
  is_watching_ = false;
}

}  // namespace cukiln::detail
