#include "tune/candidate_runner.hpp"

#include <algorithm>

namespace cukiln::detail {

LoadedCandidate load_candidate(const Engine& engine, const Image& image, const std::string& kernel,
                               const TuneOptions& options, const Candidate& candidate) {
  const auto module = engine.load(image);
  if (options.set_up) options.set_up(module, candidate);
  return {module.kernel(kernel), options.launch(candidate), arguments_of(candidate, options)};
}

CandidateRunner::CandidateRunner(const Engine& engine, const TuneOptions& options)
    : engine_(engine), options_(options), outputs_(engine, options) {}

CandidateRunner::~CandidateRunner() {
  try {
    engine_.synchronize();
  } catch (const Error&) {  // A fault that was not yet thrown. The emulator goes on after one.
  }
  try {
    restore();
  } catch (const Error&) {  // The GPU is lost, and the caller is being told.
  }
}

void CandidateRunner::restore() const {
  outputs_.restore({});
  engine_.synchronize();
}

void CandidateRunner::prepare_for(LoadedCandidate& loaded) {
  loaded.variables = outputs_.add(loaded.kernel);
  if (const auto& device = engine_.device(); !device.emulated && cache_flush_.empty())
    cache_flush_ =
        engine_.allocate<std::byte>(std::max(2 * device.l2_bytes, std::size_t{32} << 20));
  if (!options_.reference || outputs_.has_expected_buffers()) return;
  engine_.synchronize();
  options_.reference();
  engine_.synchronize();
  outputs_.expect_buffers();
}

double CandidateRunner::verify(const LoadedCandidate& loaded) {
  const double microseconds = time(loaded, 1).front();
  outputs_.has_expected_buffers() ? outputs_.check_buffers() : outputs_.expect_buffers();
  // The user's reference cannot write a module's variables, so those are a candidate's.
  outputs_.has_expected_variables() ? outputs_.check_variables(loaded.variables)
                                    : outputs_.expect_variables(loaded.variables);
  return microseconds;
}

std::vector<double> CandidateRunner::time(const LoadedCandidate& loaded, int launches) const {
  const auto stream = engine_.stream(loaded.launch.stream.handle());
  std::vector<std::pair<Event, Event>> spans;
  for (int i = 0; i < launches; ++i) {
    outputs_.restore(stream);
    for (const auto& variable : loaded.variables) variable.saved.restore(stream);
    // This empties L2. It also keeps the GPU busy until the launch and both events are queued, so
    // the host's time is not measured.
    if (!cache_flush_.empty()) cache_flush_.zero_async(stream);
    const auto start = stream.record();
    loaded.kernel.launch(loaded.launch, loaded.arguments);
    spans.emplace_back(start, stream.record());
  }
  stream.synchronize();
  std::vector<double> times;
  times.reserve(spans.size());
  for (const auto& [start, end] : spans) times.push_back(1000 * end.milliseconds_since(start));
  return times;
}

}  // namespace cukiln::detail
