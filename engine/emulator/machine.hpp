#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "emulator/memory/heap.hpp"
#include "emulator/memory/sampler.hpp"
#include "emulator/specification.hpp"

namespace cukiln::detail::emulator {

/// What kernels print. As on a GPU, it reaches standard output when the host waits.
class PrintedText {
 public:
  ~PrintedText() { flush(); }
  void append(std::string_view text);
  void flush();

 private:
  std::mutex mutex_;
  std::string text_;
};

/// The part of a device that kernels reach, and that lasts from one launch to the next.
struct Machine {
  explicit Machine(const Specification& limits) : specification(limits), heap(*this) {}

  const Specification& specification;
  Heap heap;
  PrintedText printed;
  std::map<std::uint64_t, const Sampler*> textures;  ///< By handle. Constant during a launch.
  std::uint64_t launches = 0;
  std::atomic<std::uint64_t> tickets = 0;  ///< See races.hpp.
};

}  // namespace cukiln::detail::emulator
