#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tune/buffers.hpp"

namespace cukiln::detail {

/// A candidate that is ready to run.
struct Entrant {
  Kernel kernel;
  Launch launch;
};

/// Where candidates run, each launch on the caller's buffers as they were at first.
class Track {
 public:
  Track(const Engine& engine, std::string kernel, const TuneOptions& options);
  Track(const Track&) = delete;
  Track& operator=(const Track&) = delete;
  /// Leaves the buffers as they were, unless the GPU is lost.
  ~Track();

  /// In a module of its own.
  Entrant enter(const Image& image, const Candidate& candidate) const;

  /// Saves the buffers and runs the user's reference, once. What it throws is no candidate's fault.
  void prepare_for(const Entrant& entrant);
  /// Launches once, and throws unless the output is right. Returns the time in microseconds.
  double verify(const Entrant& entrant);
  std::vector<double> time(const Entrant& entrant, int launches) const;

  /// Whether a candidate that writes nothing would pass.
  bool is_blind() const { return is_blind_; }

 private:
  const Engine& engine_;
  const std::string kernel_;
  const TuneOptions& options_;
  Buffer<std::byte> ballast_;
  std::optional<TunedBuffers> buffers_;
  bool is_blind_ = false;
};

}  // namespace cukiln::detail
