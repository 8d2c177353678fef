#pragma once

#include <memory>

#include "workloads.hpp"

namespace bench {

/// The ordinary workloads in OpenCL, on one thread of PoCL. What it makes lasts until the exit.
class Pocl {
 public:
  /// Null if the machine has no OpenCL for its CPU.
  static std::unique_ptr<Pocl> open();

  /// Returns the milliseconds of the kernel.
  double run(const Workload& workload, Words& output) const;

 private:
  template <class Result = int, class... Arguments>
  Result call(const char* name, Arguments... arguments) const;

  void* library_ = nullptr;
  void* context_ = nullptr;
  void* queue_ = nullptr;
  void* program_ = nullptr;
};

}  // namespace bench
