#pragma once

#include <memory>
#include <string>

#include "platform/fork.hpp"

namespace cukiln::detail {

/// The worker's executable. It is held open, as an upgrade may put one of another build there.
class WorkerProgram {
 public:
  /// Empty for the one that came with the library, which all that overlap in time share.
  explicit WorkerProgram(const std::string& named);

  const std::string& path() const { return held_->path; }
  /// Starts what was at `path` at first. Empty if nothing was.
  std::string first_version() const;

 private:
  struct Held {
    explicit Held(std::string program);

    std::string path;
    KeptDescriptor file;
  };

  std::shared_ptr<const Held> held_;
};

}  // namespace cukiln::detail
