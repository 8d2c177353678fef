#pragma once

#include <cukiln/engine.hpp>
#include <functional>
#include <span>
#include <vector>

namespace cukiln::python {

/// Device copies of host arrays. Arrays that overlap share one, so a kernel sees them overlap too.
/// It is used without the GIL.
class Staging {
 public:
  void add(std::span<std::byte> host, bool is_written) { ranges_.push_back({host, is_written}); }
  bool empty() const { return ranges_.empty(); }

  /// Once, after the last `add`.
  void copy_in(const Engine& engine);
  View<std::byte> copy_of(std::span<std::byte> host) const;
  /// Queues the copies of what is written.
  void copy_out(StreamRef stream) const;
  /// Runs `write`, and moves what it has changed in the host's arrays to their copies. The arrays
  /// are as they were afterwards.
  void redirect(const std::function<void()>& write) const;

 private:
  struct Range {
    std::span<std::byte> host;
    bool is_written;
  };
  struct Copy {
    std::byte* begin;
    std::byte* end;
    std::size_t lead = 0;  // Unused bytes in front.
    Buffer<std::byte> memory{};
  };

  void plan();

  std::vector<Range> ranges_;
  std::vector<Copy> copies_;
};

}  // namespace cukiln::python
