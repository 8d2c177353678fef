#pragma once

#include <string>
#include <vector>

#include "tune/outputs.hpp"

namespace cukiln::detail {

/// A candidate that is ready to run.
struct Entrant {
  Kernel kernel;
  Launch launch;
  std::vector<SavedVariable> variables{};
};

/// In a module of its own, which `set_up` has seen.
Entrant load_candidate(const Engine& engine, const Image& image, const std::string& kernel,
                       const TuneOptions& options, const Candidate& candidate);

/// Where candidates run, each launch on the caller's buffers as they were at first.
class Track {
 public:
  Track(const Engine& engine, const TuneOptions& options);
  Track(const Track&) = delete;
  Track& operator=(const Track&) = delete;
  /// Leaves the buffers as they were, unless the GPU is lost.
  ~Track();

  /// Puts back what the last launch wrote, and waits.
  void restore() const;
  /// Saves what the entrant can write, and runs the user's reference once. What this throws is no
  /// candidate's fault.
  void prepare_for(Entrant& entrant);
  /// Launches once, and throws unless the output is right. Returns the time in microseconds.
  double verify(const Entrant& entrant);
  std::vector<double> time(const Entrant& entrant, int launches) const;

  const Outputs& outputs() const { return outputs_; }

 private:
  const Engine& engine_;
  const TuneOptions& options_;
  Buffer<std::byte> ballast_;
  Outputs outputs_;
};

}  // namespace cukiln::detail
