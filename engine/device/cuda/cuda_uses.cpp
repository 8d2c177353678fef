#include "device/cuda/cuda_uses.hpp"

#include <algorithm>
#include <utility>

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
  constexpr std::size_t first_uses = 256;
  const CudaDevice::Scope scope(device_);
  const auto capture = capture_of(stream);
  if (capture.graph != nullptr && reads_ != 0) device_.lend_memory_at(reads_, stream);
  const std::lock_guard lock(mutex_);
  if (is_retired_) return;
  if (capture.graph == nullptr) {
    if (is_followed() &&
        ((follow_ == Follow::at_first && ++count_ > first_uses) || !record(stream)))
      lose_track();
  } else if (!loans_.contains(capture.id)) {
    std::erase_if(loans_, [](const auto& entry) { return entry.second.is_over(); });
    loans_.try_emplace(capture.id, device_.driver(), capture.graph);
  }
}

void CudaUses::end_in(Stream stream) {
  if (follow_ != Follow::at_first) return;
  if (device_.is_capturing(stream)) return note(stream);
  const CudaDevice::Scope scope(device_);
  const std::lock_guard lock(mutex_);
  count_ = 0;
  is_followed_ = record(stream);
}

bool CudaUses::record(Stream stream) {
  constexpr std::size_t most_streams = 256;
  const auto& driver = device_.driver();
  unsigned long long id = 0;
  if (driver.cuStreamGetId(stream, &id) != success) return false;
  auto found = std::find_if(events_.begin(), events_.end(),
                            [id](const auto& entry) { return entry.first == id; });
  if (found == events_.end()) {
    if (events_.size() >= most_streams) {
      const OutsideCapture outside(driver);
      std::erase_if(events_, [&](const auto& entry) {
        return driver.cuEventQuery(entry.second) == success &&
               driver.cuEventDestroy(entry.second) == success;
      });
    }
    Event event = nullptr;
    if (driver.cuEventCreate(&event, event_without_timing) != success) return false;
    found = events_.emplace(events_.end(), id, event);
  }
  return driver.cuEventRecord(found->second, stream) == success;
}

void CudaUses::wait() {
  if (follow_ != Follow::always) return;
  if (!is_followed()) return device_.synchronize();
  const CudaDevice::Scope scope(device_);
  const OutsideCapture outside(device_.driver());
  const std::lock_guard lock(mutex_);
  for (const auto& [stream, event] : events_) device_.synchronize(event);
}

bool CudaUses::has_ended() {
  const CudaDevice::Scope scope(device_);
  if (!is_followed() || is_in_a_graph()) return false;
  const OutsideCapture outside(device_.driver());
  const std::lock_guard lock(mutex_);
  return std::none_of(events_.begin(), events_.end(), [this](const auto& entry) {
    return device_.driver().cuEventQuery(entry.second) == not_ready;
  });
}

bool CudaUses::is_in_a_graph() const {
  const std::lock_guard lock(mutex_);
  return std::any_of(loans_.begin(), loans_.end(),
                     [](const auto& entry) { return !entry.second.is_over(); });
}

bool CudaUses::is_new_to_capture(Stream stream) {
  const CudaDevice::Scope scope(device_);
  const auto capture = capture_of(stream);
  const std::lock_guard lock(mutex_);
  return capture.graph != nullptr && !loans_.contains(capture.id);
}

void CudaUses::retire(Retired::Kind kind, std::uint64_t handle, std::size_t bytes,
                      std::function<void()> free) noexcept {
  device_.release([&] {
    LastUses last;
    {
      const std::lock_guard lock(mutex_);
      is_retired_ = true;
      for (auto& [id, loan] : loans_) last.loans.push_back(std::move(loan));
      loans_.clear();
      if (is_followed_.exchange(false)) last.events.emplace();
      for (const auto& [stream, event] : std::exchange(events_, {}))
        last.events ? last.events->push_back(event) : void(device_.driver().cuEventDestroy(event));
    }
    device_.retirement().add({kind, handle, bytes, std::move(free), std::move(last)});
  });
}

void CudaUses::forget() noexcept {
  device_.release([this] {
    for (const auto& [stream, event] : std::exchange(events_, {}))
      device_.driver().cuEventDestroy(event);
  });
}

std::shared_ptr<Uses> CudaDevice::create_uses() {
  return {new CudaUses(*this, Uses::Follow::always), [self = shared_from_this()](CudaUses* uses) {
            uses->forget();
            delete uses;
          }};
}

}  // namespace cukiln::detail::cuda
