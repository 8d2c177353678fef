#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "cukiln/engine.hpp"

namespace cukiln::detail {

/// A kernel's scratch memory, one piece for each stream, so that launches which may overlap share
/// none.
class Workspaces {
 public:
  /// Keeps other threads from queueing work on the same memory.
  struct Lease {
    std::unique_lock<std::mutex> lock;
    View<std::byte> memory;
  };

  explicit Workspaces(const Engine& engine) : engine_(engine) {}

  /// Memory that is new holds zeros.
  Lease lease(StreamRef stream, std::size_t bytes);

 private:
  struct Workspace {
    std::mutex mutex;
    Buffer<std::byte> buffer;
  };

  const Engine engine_;
  std::mutex mutex_;
  std::map<std::pair<CUstream_st*, std::thread::id>, Workspace> by_stream_;
};

}  // namespace cukiln::detail
