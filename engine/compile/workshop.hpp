#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "cukiln/image.hpp"
#include "cukiln/options.hpp"
#include "platform/log.hpp"
#include "toolkit/toolkit.hpp"

namespace cukiln::detail {

/// What an image is for: a target that the user named, or else a GPU.
struct Destination {
  Architecture architecture{};
  std::optional<Target> named{};
  bool emulated = false;  ///< It needs PTX, and line information for its reports.
};

/// The state behind a Compiler, and behind the compiling half of an Engine.
class Workshop {
 public:
  Workshop(std::string toolkit_dir, const LogOptions& log, Version driver = {})
      : toolkit_dir_(std::move(toolkit_dir)), log_(log), driver_(driver) {}

  const Log& log() const { return log_; }
  /// Loaded at the first call: cubins run on a machine that has no toolkit.
  const Toolkit& toolkit();
  Target target_for(const Destination& destination);

  Image compile(const Source& source, const Destination& destination, Options options);

 private:
  std::string toolkit_dir_;
  Log log_;
  Version driver_;
  std::mutex mutex_;
  std::optional<Toolkit> toolkit_;
};

}  // namespace cukiln::detail
