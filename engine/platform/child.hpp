#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "platform/channel.hpp"

namespace cukiln::detail {

/// A spawned program, whose standard input is the other end of `channel`. It has a process group of
/// its own, so the terminal's Ctrl-C is the host's alone. It is killed when this goes.
class Child {
 public:
  /// `variables`, each as NAME=value, come before the host's. Throws std::system_error.
  explicit Child(std::vector<std::string> command, std::vector<std::string> variables = {});
  ~Child() { stop(); }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  const Channel& channel() const { return channel_; }
  /// The channel does not tell if a fork of the host has its other end.
  bool is_alive() const;
  std::size_t resident_bytes() const;
  /// What it has printed since the last call.
  std::string take_output();
  /// Waits for a child that is ending, and returns the signal that ended it, or 0.
  int ending_signal();

 private:
  void stop();

  int pid_ = 0;
  Channel channel_;
  KeptDescriptor output_;
  std::size_t output_taken_ = 0;
};

/// For the child's side. It leaves no core file, holds none of the host's files open, is the first
/// to go when memory runs out, and ends as soon as the host does. Another thread calls `tick` ten
/// times a second.
const Channel& attach_to_host(std::function<void()> tick);

}  // namespace cukiln::detail
