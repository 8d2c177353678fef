#pragma once

#include <atomic>
#include <future>
#include <memory>

#include "cukiln/future.hpp"
#include "platform/process.hpp"

namespace cukiln::detail {

/// What the two ends of a future know of each other.
struct Progress {
  enum class State { running, ending, cancelled };

  /// Returns whether that is the state now, as the first change is the only one.
  bool become(State wanted) {
    auto now = State::running;
    return state.compare_exchange_strong(now, wanted) || now == wanted;
  }

  std::atomic<State> state{State::running};
  std::atomic<bool> has_readers{true};
  const int process = process_id();
};

/// What a Future holds. The public headers leave out <future> and <chrono>, which would take as
/// long to compile as all the rest.
template <class T>
struct Pending {
  ~Pending() { progress->has_readers = false; }

  static Future<T> publish(std::future<T> result, std::shared_ptr<Progress> progress) {
    Future<T> future;
    future.pending_.reset(new Pending{result.share(), std::move(progress)});
    return future;
  }

  /// Cancels the work, and waits until none of it runs, so that the host's callbacks may go.
  template <class Futures>
  static void abandon(const Futures& futures) {
    for (const auto& future : futures) future.cancel();
    for (const auto& future : futures) {
      if (future.pending_->progress->process == process_id()) future.pending_->result.wait();
    }
  }

  std::shared_future<T> result;
  std::shared_ptr<Progress> progress;
};

/// The working end of a Future.
template <class T>
class Promise {
 public:
  /// Call it once.
  Future<T> future() { return Pending<T>::publish(promise_.get_future(), progress_); }

  bool is_cancelled() const { return progress_->state == Progress::State::cancelled; }
  bool has_readers() const { return progress_->has_readers; }
  /// From now on it cannot be cancelled. Returns false if it has been.
  bool commit() { return progress_->become(Progress::State::ending); }
  void cancel() { progress_->become(Progress::State::cancelled); }

  void set_value(T value) {
    if (commit()) promise_.set_value(std::move(value));
  }
  void set_exception(const std::exception_ptr& exception) {
    if (commit()) promise_.set_exception(exception);
  }

 private:
  std::promise<T> promise_;
  std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
};

}  // namespace cukiln::detail
