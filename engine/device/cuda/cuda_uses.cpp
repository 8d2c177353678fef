#include "device/cuda/cuda_uses.hpp"

namespace cukiln::detail::cuda {

CudaUses::Capture CudaUses::capture_of(Stream stream) const {
  Capture capture;
  int status = 0;
  if (const auto ask = device_.driver().cuStreamGetCaptureInfo_v2;
      ask != nullptr && stream != nullptr)
    ask(stream, &status, &capture.id, &capture.graph, nullptr, nullptr);
  return capture;
}

void CudaUses::note(Stream stream) {
  const CudaDevice::Scope scope(device_);
  const auto capture = capture_of(stream);
  const std::lock_guard lock(mutex_);
  if (capture.graph == nullptr) {
    if (has_variables_) record(stream);
    return;
  }
  if (!is_in_a_graph()) captures_.clear();
  if (captures_.insert(capture.id).second) lend_to(capture.graph);
}

/// The graph, and what is made from it, keep a copy of the token.
void CudaUses::lend_to(CUgraph_st* graph) const {
  using Token = std::shared_ptr<void>;
  constexpr auto doing = "keeping a kernel's code for a graph";
  const auto& driver = device_.driver();
  CUuserObject_st* object = nullptr;
  // If this fails the copy stays, and so does the code.
  device_.check(
      driver.cuUserObjectCreate(
          &object, new Token(token_), [](void* copy) { delete static_cast<Token*>(copy); }, 1,
          user_object_no_destructor_sync),
      doing);
  device_.check(driver.cuGraphRetainUserObject(graph, object, 1, 0), doing);
  driver.cuUserObjectRelease(object, 1);
}

void CudaUses::record(Stream stream) {
  constexpr std::size_t most_streams = 256;
  const auto& driver = device_.driver();
  const std::pair key{stream, std::this_thread::get_id()};
  if (!events_.contains(key)) {
    device_.outside_capture([&] {
      if (events_.size() < most_streams) return;
      std::erase_if(events_, [&](const auto& entry) { return device_.done(entry.second.get()); });
    });
    events_.emplace(key, device_.create_event(event_without_timing));
  }
  device_.check(driver.cuEventRecord(events_.at(key).get(), stream), "recording an event");
}

void CudaUses::wait() {
  const std::lock_guard lock(mutex_);
  for (const auto& [stream, event] : events_) device_.synchronize(event.get());
}

bool CudaUses::is_new_to_capture(Stream stream) {
  const CudaDevice::Scope scope(device_);
  const auto capture = capture_of(stream);
  const std::lock_guard lock(mutex_);
  return capture.graph != nullptr && !captures_.contains(capture.id);
}

}  // namespace cukiln::detail::cuda
