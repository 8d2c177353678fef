#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "device/cuda/loan.hpp"
#include "device/cuda/pool.hpp"

namespace cukiln::detail::cuda {

/// What may still be using an object that was dropped.
struct LastUses {
  std::vector<Loan> loans{};
  /// Nothing if they were not followed.
  std::optional<std::vector<Event>> events{};
};

struct Retired {
  enum class Kind {
    pooled,  ///< Freeing the other kinds waits for the device.
    memory,
    texture,
    module,
  };

  Kind kind;
  std::uint64_t handle;  ///< Of a texture, or the address of memory.
  std::size_t bytes;
  std::function<void()> free;
  LastUses uses{};
  std::uint64_t number = 0;
};

/// Holds what was dropped until the work that may use it has ended. It has no thread: the calls
/// that make, drop or wait for something look for what has become free. They have entered the
/// context, and are OutsideCapture. Safe to use from many threads.
class Retirement {
 public:
  /// `most_bytes` are held for followed work, and as many for other work.
  Retirement(const Driver& driver, const Pool& pool, std::size_t most_bytes)
      : driver_(driver), pool_(pool), most_bytes_(most_bytes) {}

  /// Neither of these waits, and their time does not grow with what stays held.
  void add(Retired object);
  void collect();
  bool is_empty() const { return count_ == 0; }

  /// Waits only if too much is held.
  void make_room();
  /// Waits for all the work on the device, if anything is held, and frees all that no graph has.
  void settle();
  /// The same, if a module is held.
  void settle_modules();
  /// Around the caller's own wait for the device.
  std::uint64_t mark();
  void free_before(std::uint64_t mark);
  /// Frees all that no graph has, also if the context is lost.
  void end();

  bool holds_memory_at(std::uint64_t address);
  bool holds_texture(TextureHandle handle);

 private:
  struct Queue {
    std::deque<Retired> objects;
    std::size_t bytes = 0;

    void push(Retired object);
    Retired pop();
  };
  using Batch = std::vector<Retired>;

  // Under the lock.
  void place(Retired object, Batch& finished);
  void look_for_finished(std::size_t most_misses, Batch& finished);
  bool is_full(const Queue& queue) const;

  void free_all(const Batch& batch);
  bool wait_for_device() const;

  const Driver& driver_;
  const Pool& pool_;
  const std::size_t most_bytes_;
  std::atomic<std::size_t> count_{0};
  std::mutex mutex_;
  std::uint64_t next_number_ = 0;
  Queue lent_;
  Queue followed_;
  Queue unfollowed_;
  std::map<std::uint64_t, std::size_t> memory_;
  std::set<TextureHandle> textures_;
};

}  // namespace cukiln::detail::cuda
