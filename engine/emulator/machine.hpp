#pragma once

#include <map>
#include <mutex>
#include <string>

#include "emulator/definedness/causes.hpp"
#include "emulator/memory/heap.hpp"
#include "emulator/memory/sampler.hpp"
#include "emulator/specification.hpp"
#include "emulator/streams/stream_order.hpp"

namespace cukiln::detail::emulator {

/// What kernels print. As on a GPU, it reaches standard output when the host waits.
class PrintedText {
 public:
  ~PrintedText() { flush(); }
  void append(std::string_view text);
  void flush();
  void raise_size(std::size_t bytes);

 private:
  std::mutex mutex_;
  std::string text_;
  std::size_t size_ = 1 << 20;  // Where a GPU would begin to lose text.
};

/// The part of a device that kernels reach, and that lasts from one launch to the next.
struct Machine {
  explicit Machine(const Specification& limits) : specification(limits), heap(*this) {}

  const Specification& specification;
  Heap heap;
  PrintedText printed;
  std::map<std::uint64_t, Sampler*> textures;  ///< By handle. Constant during a launch.
  std::uint64_t launches = 0;
  std::size_t stack_bytes = 1024;  ///< A GPU's for a thread, which checked code is held to.

  // For the checks.
  int checked_modules = 0;
  std::unique_ptr<DeviceTickets> tickets;  ///< Made with the first such module.
  Causes causes;
  StreamOrder streams;
};

}  // namespace cukiln::detail::emulator
