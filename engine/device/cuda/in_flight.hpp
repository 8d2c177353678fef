#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "device/cuda/api.hpp"

namespace cukiln::detail::cuda {

/// Remembers which kernels were launched and are not known to have finished, since the driver does
/// not say which one faulted. A repeated launch costs one atomic load, and none allocates.
class InFlight {
 public:
  /// One for each kernel. `forget` it before destroying it.
  class Entry {
   public:
    explicit Entry(std::string name) : name_(std::move(name)) {}

   private:
    friend class InFlight;
    std::atomic<std::uintptr_t> stream_{idle};
    std::string name_;
    std::uint64_t cleared_by_ = 0;  // The wait that will show it to have finished.
    bool listed_ = false;
    Entry* next_ = nullptr;
  };

  void launched(Entry& entry, Stream stream) {
    const auto known = entry.stream_.load(std::memory_order_relaxed);
    if (known != reinterpret_cast<std::uintptr_t>(stream) && known != several_streams)
      add(entry, stream);
  }
  void forget(Entry& entry);

  /// Call before waiting for a stream, or for all. If the wait succeeds, pass the result to
  /// `finished`.
  std::uint64_t begin_wait(std::optional<Stream> stream);
  void finished(std::uint64_t wait);

  std::vector<std::string> names() const;

 private:
  static constexpr std::uintptr_t idle = ~std::uintptr_t{0};
  static constexpr std::uintptr_t several_streams = idle - 1;

  void add(Entry& entry, Stream stream);
  template <class Predicate>
  void remove_if(const Predicate& predicate);

  mutable std::mutex mutex_;
  Entry* first_ = nullptr;
  std::uint64_t waits_ = 0;
};

}  // namespace cukiln::detail::cuda
