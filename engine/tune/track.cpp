#include "tune/track.hpp"

#include <algorithm>

#include "diagnostics/codes.hpp"

namespace cukiln::detail {

Track::Track(const Engine& engine, std::string kernel, const TuneOptions& options)
    : engine_(engine), kernel_(std::move(kernel)), options_(options) {}

Track::~Track() {
  if (!buffers_) return;
  try {
    engine_.synchronize();
  } catch (const Error&) {  // A fault that was not yet thrown. The emulator goes on after one.
  }
  try {
    buffers_->restore({});
    engine_.synchronize();
  } catch (const Error&) {  // The GPU is lost, and the caller is being told.
  }
}

Entrant Track::enter(const Image& image, const Candidate& candidate) const {
  const auto module = engine_.load(image);
  if (options_.set_up) options_.set_up(module, candidate);
  return {module.kernel(kernel_), options_.launch(candidate)};
}

void Track::prepare_for(const Entrant& entrant) {
  if (buffers_) return;
  const auto& device = engine_.device();
  if (!device.emulated)
    ballast_ = engine_.allocate<std::byte>(std::max(2 * device.l2_bytes, std::size_t{32} << 20));
  std::optional<Signature> signature;
  try {
    signature = entrant.kernel.signature();
  } catch (const Error& error) {
    if (error.code() != code::ambiguous_kernel) throw;
  }
  buffers_.emplace(engine_, options_, signature);
  if (!options_.reference) return;
  engine_.synchronize();
  options_.reference();
  engine_.synchronize();
  is_blind_ = !buffers_->take_reference();
}

double Track::verify(const Entrant& entrant) {
  const double microseconds = time(entrant, 1).front();
  if (!buffers_) return microseconds;
  if (buffers_->has_reference()) {
    buffers_->check();
  } else {
    is_blind_ = !buffers_->take_reference();
  }
  return microseconds;
}

std::vector<double> Track::time(const Entrant& entrant, int launches) const {
  const auto stream = engine_.stream(entrant.launch.stream.handle());
  std::vector<std::pair<Event, Event>> spans;
  for (int i = 0; i < launches; ++i) {
    if (buffers_) buffers_->restore(stream);
    // This empties L2. It also keeps the GPU busy until the launch and both events are queued, so
    // the host's time is not measured.
    if (!ballast_.empty()) ballast_.zero_async(stream);
    const auto start = stream.record();
    entrant.kernel.launch(entrant.launch, options_.arguments);
    spans.emplace_back(start, stream.record());
  }
  stream.synchronize();
  std::vector<double> times;
  times.reserve(spans.size());
  for (const auto& [start, end] : spans) times.push_back(1000 * end.milliseconds_since(start));
  return times;
}

}  // namespace cukiln::detail
