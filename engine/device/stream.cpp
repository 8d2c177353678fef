#include "device/stream.hpp"

namespace cukiln::inline CUKILN_RELEASE {

CUevent_st* Event::handle() const {
  return detail::require(state_, "the event").handle.get();
}

void Event::synchronize() const {
  detail::require(state_, "the event").device->synchronize(handle());
}

bool Event::done() const {
  return detail::require(state_, "the event").device->done(handle());
}

double Event::milliseconds_since(const Event& start) const {
  start.synchronize();
  synchronize();
  state_->device->require_own(start.state_->device->tag(), "the start event");
  return state_->device->milliseconds_between(start.handle(), handle());
}

void Stream::fail_empty() {
  detail::fail_empty("the stream");
}

void Stream::synchronize() const {
  detail::require(state_, "the stream").device->synchronize(handle());
}

bool Stream::done() const {
  return detail::require(state_, "the stream").device->done(handle());
}

Event Stream::record() const {
  const auto& device = detail::require(state_, "the stream").device;
  Event event;
  event.state_ =
      std::make_shared<detail::EventState>(detail::EventState{device, device->record(handle())});
  return event;
}

void Stream::wait(const Event& event) const {
  detail::require(state_, "the stream").device->wait(handle(), event.handle());
}

void WorkTracker::note(StreamRef stream) const {
  const auto& [device, uses] = detail::require(state_, "the tracker");
  if (auto* handle = device->handle_of(stream); uses) uses->note(handle);
}

bool WorkTracker::done() const {
  const auto& uses = detail::require(state_, "the tracker").uses;
  return !uses || uses->has_ended();
}

void WorkTracker::wait() const {
  if (const auto& uses = detail::require(state_, "the tracker").uses) uses->wait();
}

}  // namespace cukiln::inline CUKILN_RELEASE
