#pragma once

#include <string>
#include <vector>

#include "tune/outputs.hpp"

namespace cukiln::detail {

/// A candidate that is ready to run.
struct LoadedCandidate {
  Kernel kernel;
  Launch launch;
  std::vector<Argument> arguments;
  std::vector<SavedVariable> variables{};
};

/// In a module of its own, which `set_up` has seen.
LoadedCandidate load_candidate(const Engine& engine, const Image& image, const std::string& kernel,
                               const TuneOptions& options, const Candidate& candidate);

/// Where candidates run, each launch on the caller's buffers as they were at first.
class CandidateRunner {
 public:
  CandidateRunner(const Engine& engine, const TuneOptions& options);
  CandidateRunner(const CandidateRunner&) = delete;
  CandidateRunner& operator=(const CandidateRunner&) = delete;
  /// Leaves the buffers as they were, unless the GPU is lost.
  ~CandidateRunner();

  /// Puts back what the last launch wrote, and waits.
  void restore() const;
  /// Saves what the candidate can write, and runs the user's reference once. What this throws is no
  /// candidate's fault.
  void prepare_for(LoadedCandidate& loaded);
  /// Launches once, and throws unless the output is right. Returns the time in microseconds.
  double verify(const LoadedCandidate& loaded);
  std::vector<double> time(const LoadedCandidate& loaded, int launches) const;

  const Outputs& outputs() const { return outputs_; }

 private:
  const Engine& engine_;
  const TuneOptions& options_;
  Buffer<std::byte> cache_flush_;
  Outputs outputs_;
};

}  // namespace cukiln::detail
