#include "emulator/streams/stream_order.hpp"

#include <algorithm>

namespace cukiln::detail::emulator {
namespace {

/// Earlier work counts as ended.
constexpr std::size_t most_unsettled = 256;

bool has_ended_by(const QueuedWork& work, const StreamOrder::Clock& clock) {
  const auto found = clock.find(work.stream);
  return found != clock.end() && found->second >= work.number;
}

}  // namespace

void StreamOrder::add_stream(CUstream_st* stream, bool is_blocking) {
  streams_[stream] = {++numbers_, is_blocking};
}

void StreamOrder::join(Clock& into, const Clock& other) const {
  for (const auto& [stream, number] : other) into[stream] = std::max(into[stream], number);
  std::erase_if(into, [this](const auto& entry) {
    return unsettled_.empty() || entry.second < unsettled_.front().number;
  });
}

StreamOrder::Queue& StreamOrder::advance(CUstream_st* stream) {
  const auto found = streams_.find(stream);
  auto& queue = found != streams_.end() ? found->second : default_;
  if (&queue == &default_) join(queue.clock, of_blocking_);
  if (queue.is_blocking) join(queue.clock, default_.clock);
  return queue;
}

std::vector<const QueuedWork*> StreamOrder::unordered_with(CUstream_st* stream) {
  const auto& clock = advance(stream).clock;
  std::vector<const QueuedWork*> found;
  for (const auto& work : unsettled_) {
    if (!has_ended_by(work, clock)) found.push_back(&work);
  }
  return found;
}

void StreamOrder::add(CUstream_st* stream, QueuedWork work) {
  auto& queue = advance(stream);
  work.stream = queue.number;
  work.number = ++numbers_;
  if (unsettled_.size() == most_unsettled) unsettled_.pop_front();
  unsettled_.push_back(std::move(work));
  wait(stream, {{queue.number, numbers_}});
}

StreamOrder::Clock StreamOrder::record(CUstream_st* stream) {
  return advance(stream).clock;
}

void StreamOrder::wait(CUstream_st* stream, const Clock& event) {
  auto& queue = advance(stream);
  join(queue.clock, event);
  if (queue.is_blocking) join(of_blocking_, queue.clock);
}

std::vector<QueuedWork> StreamOrder::settle(const Clock* clock) {
  std::vector<QueuedWork> ended;
  if (unsettled_.empty()) return ended;
  const auto rest = std::stable_partition(
      unsettled_.begin(), unsettled_.end(),
      [clock](const QueuedWork& work) { return clock != nullptr && !has_ended_by(work, *clock); });
  ended.assign(std::make_move_iterator(rest), std::make_move_iterator(unsettled_.end()));
  unsettled_.erase(rest, unsettled_.end());
  return ended;
}

}  // namespace cukiln::detail::emulator
