#pragma once

#include "support/support.hpp"

namespace test {

/// Holds a stream of the GPU up until `release`, or for 20 s. So `is_holding` tells whether the
/// host has waited for that stream.
class Blocker {
 public:
  explicit Blocker(const cukiln::Engine& engine)
      : flag_(engine.allocate_host<int>(2)),
        kernel_(engine.kernel({"blocker.cu", R"(
__global__ void k(volatile int* flag) {
  for (int i = 0; i < 200000 && flag[0] == 0; ++i) __nanosleep(100000);
  flag[1] = 1;
})"},
                              "k")) {}
  ~Blocker() { release(); }

  void hold(cukiln::StreamRef stream) const {
    flag_[0] = flag_[1] = 0;
    kernel_({.grid = 1, .block = 1, .stream = stream}, flag_.data());
  }
  bool is_holding() const { return static_cast<volatile int&>(flag_[1]) == 0; }
  void release() const { static_cast<volatile int&>(flag_[0]) = 1; }

 private:
  cukiln::HostBuffer<int> flag_;
  cukiln::Kernel kernel_;
};

}  // namespace test
