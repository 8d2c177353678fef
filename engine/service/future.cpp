#include "cukiln/future.hpp"

#include <cmath>

#include "cukiln/reload.hpp"
#include "diagnostics/report.hpp"
#include "platform/duration.hpp"
#include "platform/host_call.hpp"
#include "platform/interrupt.hpp"
#include "platform/promise.hpp"

namespace cukiln::detail {
namespace {

template <class T>
bool is_ready_within(const Pending<T>& pending, std::chrono::nanoseconds time) {
  return pending.result.wait_for(time) == std::future_status::ready;
}

}  // namespace
}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

template <class T>
T Future<T>::get() const try {
  using namespace detail;
  done(HUGE_VAL);
  if (pending_->progress->state == Progress::State::cancelled) {
    fail(code::cancelled, "the work was cancelled, by Future::cancel or because the program exits",
         "ask for it again");
  }
  if (!is_ready_within(*pending_, {})) {
    fail(code::forked_process, "the work was begun before fork(), and goes on in the parent alone",
         "wait for the future before the fork, or ask again in the child");
  }
  return pending_->result.get();
} catch (const std::future_error& error) {
  if (error.code() != std::future_errc::broken_promise) throw;
  detail::fail(detail::code::invalid_handle, "the module went away before its reload ended",
               "keep the module, or one of its kernels, until the outcome is there");
}

template <class T>
bool Future<T>::done(double wait_seconds) const {
  using namespace detail;
  using Clock = std::chrono::steady_clock;
  const auto& pending = detail::require(pending_, "the future");
  const auto end = Clock::now() + duration_of(wait_seconds);
  while (pending.progress->state != Progress::State::cancelled &&
         pending.progress->process == process_id()) {
    const auto left = end - Clock::now();
    if (is_ready_within(pending, std::min<Clock::duration>(left, wait_step))) break;
    if (left <= wait_step) return false;
    check_for_interrupt();
  }
  return true;
}

template <class T>
bool Future<T>::cancel() const {
  return detail::require(pending_, "the future")
      .progress->become(detail::Progress::State::cancelled);
}

template class Future<Image>;
template class Future<Reload>;

}  // namespace cukiln::inline CUKILN_RELEASE
